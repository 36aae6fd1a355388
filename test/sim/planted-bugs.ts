// Bugs that the simulation must catch, each with the violation that the judge must report.
import type { Change, Condition } from '../../src/leases/ports/store.ts';
import type { PlantedBug } from './cluster.ts';

const ALWAYS_TRUE: Condition = { kind: 'absent', id: 'nothing' };

/** A store that skips some conditions of its writes. */
function ignoring(isIgnored: (condition: any, change: Change) => boolean): PlantedBug {
  return ({ store }) => {
    const { commit } = store;
    store.commit = ({ changes, conditions, heartbeat }) =>
      commit({
        changes,
        conditions: conditions.map((condition) =>
          isIgnored(condition, changes[0]) ? ALWAYS_TRUE : condition,
        ),
        heartbeat,
      });
  };
}

function ignoringEndOfRun(leaseState: string): PlantedBug {
  return ignoring(
    ({ kind, id }, change) =>
      kind === 'state' &&
      id.startsWith('run') &&
      change.id.startsWith('lease') &&
      change.after?.state === leaseState,
  );
}

const ignoringRoomIn = (pattern: RegExp) =>
  ignoring(({ kind, index }) => kind === 'room' && pattern.test(index));

export const PLANTED_BUGS: Record<string, [bug: PlantedBug, symptom: RegExp]> = {
  'a revocation that is only queued': [
    ({ policy }) => {
      const provider = policy.providers.get('vault');
      const { revoke } = provider;
      provider.revoke = async (handle) => void revoke(handle).catch(() => undefined);
    },
    /called revoked early/,
  ],
  'a revocation whose wake-up comes a minute late': [
    ({ store }) => {
      const { commit } = store;
      store.commit = (transaction) => {
        for (const { after } of transaction.changes)
          if (after?.due?.lane.endsWith('revoke')) after.due.at += 60_000;
        return commit(transaction);
      };
    },
    /not revoked in time/,
  ],
  'quotas that are not checked in the write': [ignoringRoomIn(/:live$/), /broke a quota/],
  'an idempotency key that is not claimed': [ignoringRoomIn(/:key:/), /two credentials for one key/],
  'two guards that both win the race': [ignoringRoomIn(/:guard:/), /two guards/],
  'an intent that ignores the end of its run': [
    ignoringEndOfRun('opening'),
    /began to open after its run ended/,
  ],
  'a commit that ignores the end of its run': [ignoringEndOfRun('active'), /deliverable after its run ended/],
  'a store that ignores the end of every run': [
    ignoring(({ kind }) => kind === 'state'),
    /delivered after its run ended/,
  ],
  'a timeout that ignores a racing heartbeat': [
    ignoring(({ kind }) => kind === 'seenAt'),
    /despite a heartbeat/,
  ],
  'no wait for replication': [
    ({ store }) => void (store.awaitReplication = async () => true),
    /before its record was replicated/,
  ],
  'no sweeper': [
    (_ports, cluster) => void (cluster.hasSweeper = false),
    /died under a live run|told of a loss|is still|outlived/,
  ],
  'an outage that is held against clients': [
    ({ store }) => void (store.markBrokerAlive = async () => 0),
    /told of a loss|died under a live run/,
  ],
  'a guard that is revoked during a mint that got no answer': [
    ({ policy }) => {
      const source = policy.roles.get('db').sourceFor().value;
      const { mint } = source;
      source.mint = (request) =>
        mint(request).catch((error) => Promise.reject(Object.assign(error, { unanswered: false })));
    },
    /outlived its run/,
  ],
};
