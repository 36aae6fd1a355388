// resource "sublet_store": keeps something from an ephemeral value in state, on purpose.
import { randomUUID } from 'node:crypto';
import {
  type Diagnostic,
  type ManagedResource,
  type Plan,
  type PlanRequest,
  Refusal,
  type Schema,
} from '../protocol/definition.ts';
import {
  type Dynamic,
  isNull,
  isSame,
  isUnknown,
  isWhollyKnown,
  type Unknown,
  UNKNOWN,
} from '../protocol/values.ts';
import type { Secrets } from '../secrets.ts';

interface Values {
  readonly input: Dynamic;
  readonly version: Dynamic;
  readonly sensitive: boolean | Unknown | null;
  readonly replace: boolean | Unknown | null;
  readonly output: Dynamic;
  readonly sensitive_output: Dynamic;
  readonly revision: string | Unknown | null;
}

const SCHEMA: Schema<Values> = {
  description: 'Captures a value, which may be ephemeral, into state.',
  attributes: {
    input: {
      type: 'dynamic',
      use: 'optional',
      writeOnly: true,
      description: 'The value to capture at apply.',
    },
    version: {
      type: 'dynamic',
      use: 'optional',
      description: 'If set, capture again only when this changes, and not whenever the input does.',
    },
    sensitive: {
      type: 'bool',
      use: 'optional',
      description: 'Keep the value in sensitive_output, and not in output.',
    },
    replace: {
      type: 'bool',
      use: 'optional',
      description: 'Replace the resource for each capture, and do not update it.',
    },
    output: { type: 'dynamic', use: 'computed', description: 'The captured value, unless it is sensitive.' },
    sensitive_output: {
      type: 'dynamic',
      use: 'computed',
      sensitive: true,
      description: 'The captured value, if it is sensitive.',
    },
    revision: { type: 'string', use: 'computed', description: 'A fresh random id for each capture.' },
  },
};

const NEEDS_WRITE_ONLY: Diagnostic = {
  severity: 'error',
  summary: 'sublet_store needs Terraform 1.11 or later',
  detail:
    'Its input is a write-only argument, which came with Terraform 1.11 and OpenTofu 1.11. sublet_lease works without it.',
};

/** A plan's note is this, or else the revision of the capture that it plans. */
const KEEP = 'keep';

function storedIn(state: Values): Dynamic {
  return state.sensitive === true ? state.sensitive_output : state.output;
}

/** The configuration with a value in the output that `sensitive` picks. */
function holding(config: Values, value: Dynamic, revision: Values['revision']): Values {
  const [output, sensitive_output] = config.sensitive === true ? [null, value] : [value, null];
  // OpenTofu wants a null input back with its type.
  const input = isNull(config.input) ? config.input : null;
  return { ...config, input, output, sensitive_output, revision };
}

function isOutdated(prior: Values, config: Values): boolean {
  return isNull(config.version)
    ? !isSame(config.input, storedIn(prior))
    : !isSame(config.version, prior.version);
}

function secretWarnings(secrets: Secrets, input: Dynamic): Diagnostic[] {
  const secret = secrets.findIn(input);
  if (!secret) return [];
  const fate = secret.revocable ? ', although it is about to be revoked' : '';
  const detail =
    `The input holds the field "${secret.field}" of a lease of the role "${secret.role}". It will be in state in the clear${fate}. ` +
    'Store only what names a credential, such as its username or serial number.';
  return [{ severity: 'warning', summary: 'A leased secret goes into state', detail, attribute: 'input' }];
}

function plan(secrets: Secrets, { prior, config, carriesNotes, note }: PlanRequest<Values>): Plan<Values> {
  for (const attribute of ['sensitive', 'replace'] as const) {
    if (!isUnknown(config[attribute])) continue;
    throw new Refusal(
      `Unknown "${attribute}"`,
      `The value of "${attribute}" must be known when planning.`,
      attribute,
    );
  }
  // The plan before apply keeps to the reviewed one, although an ephemeral input may have changed since.
  const captures = note === null ? prior === null || isOutdated(prior, config) : note !== KEEP;
  if (prior && !captures)
    return {
      planned: holding(config, storedIn(prior), prior.revision),
      note: carriesNotes ? KEEP : undefined,
    };

  // With a version that is still unknown, it is not settled that there will be a capture.
  const canDecide = carriesNotes && (prior === null || isWhollyKnown(config.version));
  const revision = canDecide ? (note !== null && note !== KEEP ? note : randomUUID()) : undefined;
  return {
    planned: holding(config, UNKNOWN, revision ?? UNKNOWN),
    replaceFor: prior && config.replace === true ? ['revision'] : [],
    note: revision,
    warnings: secretWarnings(secrets, config.input),
  };
}

export function createStoreResource(secrets: Secrets): ManagedResource<Values> {
  return {
    schema: SCHEMA,
    stateVersion: 0,
    validate: ({ allowsWriteOnly }) => (allowsWriteOnly ? [] : [NEEDS_WRITE_ONLY]),
    plan: (request) => plan(secrets, request),
    apply(planned, config) {
      if (!isUnknown(storedIn(planned))) return planned;
      return holding(planned, config.input, isUnknown(planned.revision) ? randomUUID() : planned.revision);
    },
  };
}
