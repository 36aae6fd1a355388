import { describe, expect, it } from 'vitest';
import { Postgres } from '../support/postgres.ts';
import { haveStack } from '../support/stack.ts';
import { FAULTS } from './faults.ts';
import { Judge } from './judge.ts';
import { runChaos } from './round.ts';

describe.skipIf(!haveStack())('chaos', () => {
  it('breaks no promise with one fault of each kind', { timeout: 480_000 }, async () => {
    const { broken, complaints, delivered, accepted } = await runChaos(1, Object.keys(FAULTS).length);
    expect(Object.entries(broken).filter(([, logins]) => logins.length > 0)).toEqual([]);
    expect(complaints).toEqual([]);
    expect(delivered).toBeGreaterThan(24);
    expect(accepted).toBeGreaterThan(delivered);
  });

  it('has a judge that counts each kind of breach, and takes an outage for none', async () => {
    const postgres = await Postgres.start();
    const judge = new Judge(postgres);
    const [dead, undead, stray] = ['dead', 'undead', 'stray'].map((name) => ({
      username: `v-token-brief-${name}`,
      password: 'password',
    }));
    for (const { username } of [undead, stray])
      await postgres.query(`CREATE ROLE "${username}" LOGIN PASSWORD 'password'`);
    for (const login of [dead, undead]) {
      judge.noteDelivery(login);
      await judge.expectAlive(login);
      await judge.expectRevoked(login);
    }
    expect(await judge.leftOver(['brief'])).toEqual({
      stillWorking: [undead.username],
      neverReceived: [stray.username],
    });
    await postgres.stop();
    await judge.expectAlive(undead);
    expect([...judge.refusedUnderLiveRun]).toEqual([dead.username]);
    expect([...judge.workedAfterRevoked]).toEqual([undead.username]);
  });
});
