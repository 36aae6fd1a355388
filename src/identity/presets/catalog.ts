import { trimSlash } from '../../util/network.ts';
import { buildkite } from './buildkite.ts';
import { github } from './github.ts';
import { gitlab } from './gitlab.ts';
import { hcpTerraform } from './hcp-terraform.ts';
import { kubernetes } from './kubernetes.ts';
import type { Preset } from './preset.ts';

/** Every preset, by the name that an identity's `preset` gives. */
export const PRESETS = {
  github,
  gitlab,
  'hcp-terraform': hcpTerraform,
  buildkite,
  kubernetes,
} satisfies Record<string, Preset>;
export type PresetName = keyof typeof PRESETS;

/** The preset of the vendor whose customers all share this issuer. Undefined for any other issuer. */
export function presetOfSharedIssuer(issuer: string): Preset | undefined {
  return Object.values(PRESETS).find(({ sharedIssuers }) => sharedIssuers.includes(trimSlash(issuer)));
}
