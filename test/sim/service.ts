// A service that accepts the broker's tokens, and asks the broker about each token that it has ever seen.
import type { Cluster } from './cluster.ts';
import { SERVICE } from './policy.ts';

const PRINCIPAL = {
  kind: 'identity',
  caller: { identity: SERVICE, claims: {}, account: SERVICE, job: null },
} as const;

export async function introspectTokens(cluster: Cluster) {
  const { chance, clock, judge } = cluster;
  while (cluster.isFaulty) {
    await clock.sleep(chance.between(100, 900));
    const held = chance.pick(judge.holders.ofRole('token'));
    if (!held) continue;
    cluster
      .request(async (broker, replica) => {
        const check = judge.tokens.beforeIntrospection(held, replica);
        check((await broker.introspect(PRINCIPAL, held.credential)) !== undefined);
      })
      .catch(() => undefined);
  }
}
