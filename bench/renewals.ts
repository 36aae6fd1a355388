// How fast Raft Vault renews, which is the ceiling on live runs.
import { Postgres } from '../test/support/postgres.ts';
import { RaftVault } from '../test/support/raft-vault.ts';
import { setUpDatabase } from '../test/support/stack.ts';
import { interleave, median, show } from './support/figures.ts';
import { rateOf, Target, times } from './support/load.ts';

const CLIENTS = 32;
const ROUNDS = 5;
const RENEWALS_A_ROUND = 600;
/** Of what has a TTL of 5 minutes, as a guard has by default. */
const SECONDS_BETWEEN_RENEWALS = 150;

export default async function measure(): Promise<void> {
  const [vault, postgres] = await Promise.all([RaftVault.start(), Postgres.start()]);
  await setUpDatabase(vault, postgres, { orders: { ttl: '5m' } });
  const target = new Target(vault.address);
  const call = (path: string, body?: object) =>
    target.call(body ? 'POST' : 'GET', `/v1/${path}`, vault.env.VAULT_TOKEN, body);
  const guardRenewals = await times(CLIENTS, async () => {
    const { accessor } = (await call('auth/token/create-orphan', { ttl: '5m', policies: ['run'] })).auth;
    return () => call('auth/token/renew-accessor', { accessor, increment: 300 });
  });
  const loginRenewals = await times(CLIENTS, async () => {
    const { lease_id } = await call('database/creds/orders');
    return () => call('sys/leases/renew', { lease_id, increment: 300 });
  });
  const rates = await interleave(ROUNDS, {
    guards: () => rateOf(guardRenewals, RENEWALS_A_ROUND),
    logins: () => rateOf(loginRenewals, RENEWALS_A_ROUND),
  });
  const [guards, logins] = [median(rates.guards), median(rates.logins)];
  console.log(`Renewals directly in Raft Vault, ${CLIENTS} clients`);
  show('guards', `${Math.round(guards)} a second`);
  show('Postgres logins', `${Math.round(logins)} a second`);
  const runs = SECONDS_BETWEEN_RENEWALS / (1 / guards + 1 / logins);
  show('runs with one login, at TTLs of 5 minutes', `${Math.round(runs)} would use all of that`);
  await target.close();
}
