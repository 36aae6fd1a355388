// ephemeral "sublet_lease": Terraform's Open, Renew and Close, passed on to the broker's.
import { SubletError } from '../../client/errors.ts';
import type { Lease, OpenedLease } from '../../client/index.ts';
import { type StringMap, withoutNulls } from '../config.ts';
import type { Diagnostic, EphemeralResource, Schema } from '../protocol/definition.ts';
import { refusalOf } from '../refusals.ts';
import type { Secrets } from '../secrets.ts';
import type { Session } from '../session.ts';

interface Values extends Pick<
  Lease,
  'id' | 'run_id' | 'role' | 'expires_at' | 'max_expires_at' | 'revocable' | 'guarded'
> {
  readonly params: StringMap | null;
  readonly data: StringMap;
  readonly data_json: string;
  readonly env: StringMap;
}

const SCHEMA: Schema<Values> = {
  description:
    'A credential that is renewed while Terraform needs it and revoked afterwards. It reaches neither plan nor state.',
  attributes: {
    role: { type: 'string', use: 'required', description: 'The role to lease.' },
    params: { type: ['map', 'string'], use: 'optional', description: 'The params that the role takes.' },
    data: {
      type: ['map', 'string'],
      use: 'computed',
      sensitive: true,
      description: 'The secret. A value that is not text is JSON.',
    },
    data_json: {
      type: 'string',
      use: 'computed',
      sensitive: true,
      description: 'The secret as one JSON object.',
    },
    env: {
      type: ['map', 'string'],
      use: 'computed',
      sensitive: true,
      description: "The secret by the role's env mapping.",
    },
    id: { type: 'string', use: 'computed', description: "The lease's id." },
    run_id: { type: 'string', use: 'computed', description: "Its run's id." },
    expires_at: {
      type: 'string',
      use: 'computed',
      description: 'When it would die without renewal, as of the open. Null if never.',
    },
    max_expires_at: {
      type: 'string',
      use: 'computed',
      description: 'The latest that renewal can reach, if known at the open.',
    },
    revocable: {
      type: 'bool',
      use: 'computed',
      description: 'Whether closing the lease stops the credential from working.',
    },
    guarded: {
      type: 'bool',
      use: 'computed',
      description: 'Whether the credential dies even if the broker is destroyed.',
    },
  },
};

/** Close waits for a Renew in flight, and the run lives by the client's own heartbeats anyway. */
const RENEW_TIMEOUT_MS = 2_000;
const RENEW_RETRY_MS = 1_000;

/** The broker's clock may differ from this machine's, which must not make Renew spin. */
const MIN_RENEW_DELAY_MS = 250;

/** OpenTofu gives Close 10 s. */
const CLOSE_TIMEOUT_MS = 8_000;

function resultOf(lease: OpenedLease, { role, params }: Values): Values {
  const { id, run_id, expires_at, max_expires_at, revocable, guarded, env } = lease;
  const texts = Object.entries(lease.data).map(
    ([field, value]) => [field, typeof value === 'string' ? value : JSON.stringify(value)] as const,
  );
  const secret = { data: Object.fromEntries(texts), data_json: JSON.stringify(lease.data), env };
  return { role, params, id, run_id, expires_at, max_expires_at, revocable, guarded, ...secret };
}

function renewAtOf({ renew_at }: Lease): number | null {
  return renew_at === null ? null : Math.max(Date.parse(renew_at), Date.now() + MIN_RENEW_DELAY_MS);
}

function lostWarning(id: string, reason: string): Diagnostic {
  const detail = `The credential of ${id} stopped working before Terraform had done with it. Reason: ${reason}.`;
  return { severity: 'warning', summary: 'A Sublet lease was lost', detail };
}

function unconfirmedWarning(id: string, cause: string): Diagnostic {
  const detail = `The credential of ${id} may still work for a while. ${cause}`.trim();
  return { severity: 'warning', summary: 'A Sublet lease is not revoked yet', detail };
}

async function closeAtBroker(session: Session, id: string): Promise<Diagnostic[]> {
  try {
    const { state, last_error } = await (
      await session.run()
    ).close(id, { signal: AbortSignal.timeout(CLOSE_TIMEOUT_MS) });
    const isPending = state === 'revoking' || state === 'stuck';
    return isPending
      ? [unconfirmedWarning(id, `The broker keeps trying to revoke it. ${last_error ?? ''}`)]
      : [];
  } catch (error) {
    const cause =
      error instanceof SubletError
        ? error.message
        : 'The broker did not answer, and revokes it when the run ends.';
    return [unconfirmedWarning(id, cause)];
  }
}

export function createLeaseResource(session: Session, secrets: Secrets): EphemeralResource<Values> {
  return {
    schema: SCHEMA,

    validate: ({ role }) =>
      role === ''
        ? [{ severity: 'error', summary: 'Empty role', detail: 'Name the role to lease.', attribute: 'role' }]
        : [],

    async open(config, signal) {
      try {
        const lease = await (
          await session.run(signal)
        ).open(config.role, { params: withoutNulls(config.params), signal });
        secrets.remember(lease);
        return { result: resultOf(lease, config), handle: lease.id, renewAt: renewAtOf(lease) };
      } catch (error) {
        throw refusalOf(error, signal);
      }
    },

    async renew(id) {
      try {
        return renewAtOf(
          await (await session.run()).renew(id, { signal: AbortSignal.timeout(RENEW_TIMEOUT_MS) }),
        );
      } catch {
        // Terraform drops Renew's diagnostics, so a loss waits for Close.
        return session.lossOf(id) === undefined ? Date.now() + RENEW_RETRY_MS : null;
      }
    },

    async close(id) {
      const warnings = await closeAtBroker(session, id);
      const loss = session.lossOf(id);
      return loss === undefined ? warnings : [lostWarning(id, loss), ...warnings];
    },
  };
}
