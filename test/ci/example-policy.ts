// The policy in examples/ci/sublet.yaml, made to run against the local issuer.
import { join } from 'node:path';
import { parse } from 'yaml';
import { loadConfig } from '../../src/config/load.ts';
import { readDoc } from '../support/docs.ts';
import { ROOT } from '../support/programs.ts';
import { baseConfig } from '../support/sublet.ts';
import type { Issuer } from './issuer.ts';

const EXAMPLE = parse(readDoc('examples/ci/sublet.yaml'));

/** The example's own roles, with the token provider in Vault's place. */
export function exampleRoles() {
  const { roles } = loadConfig(join(ROOT, 'examples/ci/sublet.yaml'));
  return Object.fromEntries(
    roles.map(({ name, entry }) => [
      name,
      { provider: 'token', description: entry.description, allow: entry.allow },
    ]),
  );
}

/** The example's identities with the given roles. `identitySettings` are added to each OIDC identity. */
export function configWith(issuer: Issuer, roles: object, identitySettings: object = {}) {
  const issuers = Object.entries<any>(EXAMPLE.identities).flatMap(([name, { preset }]) =>
    preset ? [[name, issuer.identity(preset, identitySettings)]] : [],
  );
  const atlantis = { type: 'static', token: { env: 'LAPTOP_TOKEN' } };
  return baseConfig({
    identities: { ops: baseConfig().identities.ops, atlantis, ...Object.fromEntries(issuers) },
    roles,
  });
}
