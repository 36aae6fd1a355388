import { CI_IDENTITY_VARIABLES } from '../../client/ci-token.ts';
import { IDENTITY_VARIABLES } from '../../client/identity-token.ts';

/**
 * The environment without the caller's identity tokens, with which the command could begin runs of its own.
 */
export function withoutIdentity(env: NodeJS.ProcessEnv, keepCiIdentity: boolean): NodeJS.ProcessEnv {
  const withheld: readonly string[] = [
    ...IDENTITY_VARIABLES,
    ...(keepCiIdentity ? [] : CI_IDENTITY_VARIABLES),
  ];
  // SUBLET_TOKEN is often a copy of a CI system's variable, so variables with the same value are withheld
  // too.
  const holdsSameToken = (value: string | undefined): boolean =>
    !keepCiIdentity && Boolean(value) && value === env.SUBLET_TOKEN;
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => !withheld.includes(name) && !holdsSameToken(value)),
  );
}
