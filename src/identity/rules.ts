import type { Caller } from '../leases/model/run.ts';

/** One entry of `allow`, `introspectors` or `operators`. */
export interface Rule {
  readonly identity: string;
}

export type Matcher = (caller: Caller) => boolean;

/** A caller passes if any rule matches. No match means no. */
export function compileRules(rules: readonly Rule[]): Matcher {
  const identities = new Set(rules.map((rule) => rule.identity));
  return (caller) => identities.has(caller.identity);
}
