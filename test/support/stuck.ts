// A Postgres revocation that really fails: a bare DROP ROLE cannot drop a user who owns a table.
import { TOKENS } from './api.ts';
import { waitFor } from './processes.ts';
import type { Stack } from './stack.ts';
import type { BrokerProcess } from './sublet.ts';

export async function strandOwner(stack: Stack, login: any) {
  await stack.postgres.query(
    `CREATE TABLE "${login.username}" (); ALTER TABLE "${login.username}" OWNER TO "${login.username}"`,
  );
  return () => stack.postgres.query(`DROP TABLE "${login.username}"`);
}

export function useBareRevocation(stack: Stack, role: string) {
  return stack.vault.write(`database/roles/${role}`, { revocation_statements: ['DROP ROLE "{{name}}"'] });
}

/** An operator's retries count as failures, which spares the half minute of backoff. */
export async function retryUntilStuck(broker: BrokerProcess, lease: { id: string }) {
  const retry = () =>
    broker.request('POST', `/v1/leases/${lease.id}/retry`, { token: TOKENS.ops, body: { reason: 'test' } });
  await waitFor('the lease to be stuck', async () => (await retry()).body.state === 'stuck');
}
