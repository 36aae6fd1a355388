// Configurations that are costly to read, for the tests and the benchmarks.
import { TOKEN_ROLE } from './sublet.ts';

/** A value for `roles`: `role-0`, `role-1` and so on. The roles share no object, so their YAML has no aliases. */
export function manyRoles(count: number) {
  return Object.fromEntries(
    Array.from({ length: count }, (_, index) => [`role-${index}`, structuredClone(TOKEN_ROLE)]),
  );
}

/** 2 MB of YAML that is a million lists, each inside the one before. */
export function deeplyNestedYaml() {
  const depth = 1_000_000;
  return `x-deep: ${'['.repeat(depth)}${']'.repeat(depth)}\n`;
}
