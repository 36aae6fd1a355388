import { CI_IDENTITY_VARIABLES } from '../../client/ci-token.ts';
import { IDENTITY_VARIABLES } from '../../client/identity-token.ts';

/** This process's environment without the caller's identity, with which the command could begin runs of its own. */
export function withoutIdentity(env: NodeJS.ProcessEnv, keepsCiIdentity: boolean): NodeJS.ProcessEnv {
  const withheld: readonly string[] = [
    ...IDENTITY_VARIABLES,
    ...(keepsCiIdentity ? [] : CI_IDENTITY_VARIABLES),
  ];
  // A token is often copied into SUBLET_TOKEN from a variable of another name.
  const isCopy = (value: string | undefined): boolean =>
    !keepsCiIdentity && Boolean(value) && value === env.SUBLET_TOKEN;
  return Object.fromEntries(
    Object.entries(env).filter(([name, value]) => !withheld.includes(name) && !isCopy(value)),
  );
}
