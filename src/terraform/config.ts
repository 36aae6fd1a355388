// The `provider "sublet"` block.
import { parseDurationSeconds } from '../util/duration.ts';
import type { BeginOptions } from '../client/index.ts';
import { ADDRESS_FORM, parseAddress } from '../client/settings.ts';
import { type Diagnostic, Refusal, type Schema } from './protocol/definition.ts';
import { isWhollyKnown, type Unknown } from './protocol/values.ts';

export type StringMap = Readonly<Record<string, string | null>>;

interface KnownConfig {
  readonly address: string | null;
  readonly token: string | null;
  readonly ca_cert_file: string | null;
  readonly heartbeat_timeout: string | null;
  readonly labels: StringMap | null;
}

export type ProviderConfig = { readonly [Name in keyof KnownConfig]: KnownConfig[Name] | Unknown };

export const PROVIDER_SCHEMA: Schema<ProviderConfig> = {
  description: 'Leases short-lived credentials from a Sublet broker for as long as Terraform needs them.',
  attributes: {
    address: { type: 'string', use: 'optional', description: "The broker's URL. Default: SUBLET_ADDR." },
    token: {
      type: 'string',
      use: 'optional',
      sensitive: true,
      description:
        "An identity's token. Default: join the run in SUBLET_RUN_TOKEN, or use the SUBLET_TOKEN variables or the CI job's own.",
    },
    ca_cert_file: {
      type: 'string',
      use: 'optional',
      description: 'PEM certificates to trust. Default: SUBLET_CACERT.',
    },
    heartbeat_timeout: {
      type: 'string',
      use: 'optional',
      description:
        "How long credentials outlive a provider that is killed, such as 30s. Default: the broker's.",
    },
    labels: { type: ['map', 'string'], use: 'optional', description: 'Notes on the run, for operators.' },
  },
};

/** In Terraform, a null stands for a value that is left out. */
export function withoutNulls(map: StringMap | null): Record<string, string> {
  return Object.fromEntries(
    Object.entries(map ?? {}).filter((entry): entry is [string, string] => entry[1] !== null),
  );
}

export function validateConfig({ address, heartbeat_timeout: timeout }: ProviderConfig): Diagnostic[] {
  const invalid = (attribute: string, form: string): Diagnostic => ({
    severity: 'error',
    summary: `Invalid ${attribute}`,
    detail: `The provider's "${attribute}" must be ${form}.`,
    attribute,
  });
  const diagnostics: Diagnostic[] = [];
  if (typeof address === 'string' && address !== '' && !parseAddress(address))
    diagnostics.push(invalid('address', ADDRESS_FORM));
  if (typeof timeout === 'string' && timeout !== '' && (parseDurationSeconds(timeout) ?? 0) < 2) {
    diagnostics.push(invalid('heartbeat_timeout', 'a duration of at least 2s, such as 30s or 5m'));
  }
  return diagnostics;
}

/** An empty string counts as left out, as a variable's default often is. */
export function runOptionsOf(config: ProviderConfig): BeginOptions {
  const unknown = Object.entries(config).flatMap(([name, value]) =>
    isWhollyKnown(value) ? [] : `"${name}"`,
  );
  if (unknown.length > 0) {
    throw new Refusal(
      'The Sublet provider is not configured yet',
      `In provider "sublet", the value of ${unknown.join(' and ')} is not known until apply, but this lease is needed now. ` +
        'Set it to a value that is known when planning, or let the role or params of the lease refer to the resource that it comes from. depends_on is not enough.',
    );
  }
  const { address, token, ca_cert_file, heartbeat_timeout, labels } = config as KnownConfig;
  return {
    address: address || undefined,
    token: token || undefined,
    caCertFile: ca_cert_file || undefined,
    heartbeatTimeoutSeconds: parseDurationSeconds(heartbeat_timeout ?? ''),
    labels: withoutNulls(labels),
  };
}
