import { baseConfig, TOKEN_ROLE } from '../support/sublet.ts';
import { CLAIMS, type Issuer } from './issuer.ts';

const PRESETS = Object.keys(CLAIMS);

/** A config with one identity for each preset, all of which may lease `api`. */
export function configFor(issuer: Issuer, identitySettings: object = {}) {
  const identities = {
    ...baseConfig().identities,
    ...Object.fromEntries(PRESETS.map((preset) => [preset, issuer.identity(preset, identitySettings)])),
  };
  return baseConfig({
    identities,
    roles: { api: { ...TOKEN_ROLE, allow: PRESETS.map((identity) => ({ identity })) } },
  });
}
