import { alternativesOf, type Rule } from '../../policy/rules.ts';
import { buildkite } from './buildkite.ts';
import { github } from './github.ts';
import { gitlab } from './gitlab.ts';
import { hcpTerraform } from './hcp-terraform.ts';
import { kubernetes } from './kubernetes.ts';
import type { Preset } from './preset.ts';

export const PRESETS = {
  github,
  gitlab,
  'hcp-terraform': hcpTerraform,
  buildkite,
  kubernetes,
} satisfies Record<string, Preset>;
export type PresetName = keyof typeof PRESETS;

/** If the rule would let in any customer of a shared issuer: the claims that could prevent that. */
export function missingPins(issuer: string, rule: Rule): string[] | undefined {
  const preset = Object.values(PRESETS).find(({ sharedIssuers }) =>
    sharedIssuers.includes(issuer.replace(/\/$/, '')),
  );
  const pins = Object.entries(preset?.pins ?? {});
  const isPinned = pins.some(([claim, form]) => {
    const alternatives = alternativesOf(rule.claims?.[claim]);
    return alternatives.length > 0 && alternatives.every((value) => form.test(value));
  });
  return !preset || isPinned ? undefined : pins.map(([claim]) => claim);
}
