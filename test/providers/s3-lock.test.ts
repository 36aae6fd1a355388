import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { TOKENS } from '../support/api.ts';
import { startInProcess } from '../support/daemon.ts';
import { AWS_KEYS, type Moto, startMoto } from '../support/moto.ts';
import { scratchFolder, waitFor } from '../support/processes.ts';
import { have } from '../support/programs.ts';
import { startProxy } from '../support/proxy.ts';
import { runSublet, startSublet } from '../support/sublet.ts';
import { configOf, describeContract } from './contract.ts';
import { type MODES, stateOn } from './lock-scene.ts';

const THEIRS = JSON.stringify({ ID: 'theirs', Who: 'old@client' });

describe.skipIf(!have('moto', 'valkey'))('the s3-lock provider', () => {
  let moto: Moto;
  beforeAll(async () => void (moto = await startMoto()));

  describeContract(() => stateOn(moto, 'both').subject);

  async function scene(mode: keyof typeof MODES, address?: string) {
    const state = stateOn(moto, mode);
    const broker = await startInProcess(
      configOf(state.subject, { state: state.subject.role }, { address }),
      AWS_KEYS,
    );
    onTestFinished(() => broker.stop());
    return { ...state, broker };
  }

  it("gives the lock file back when an older client has the table's lock", async () => {
    const { broker, writeItem, lockIds } = await scene('both');
    await writeItem(THEIRS);
    expect((await (await broker.begin()).tryOpen('state')).body).toMatchObject({
      code: 'lock_held',
      holder: { Who: 'old@client' },
    });
    expect(await lockIds()).toEqual(['theirs']);
    const { code, stderr } = await runSublet(
      ['exec', '--role', 'state', '--wait', '1s', '--', 'true'],
      broker.clientEnv,
    );
    expect([code, stderr]).toEqual([125, expect.stringContaining('locked by old@client')]);
  });

  it.for([
    ' ',
    'no JSON',
    'null',
    JSON.stringify({ ID: 7, Who: 'x'.repeat(2_000), Extra: 'y' }),
    'x'.repeat(100_000),
  ])('takes a lock file of any content for a held lock (%#)', async (text) => {
    const { broker, writeFile } = await scene('S3 only');
    await writeFile(text);
    const reply = await (await broker.begin()).tryOpen('state');
    expect([reply.status, reply.text.length < 2_000, reply.text.includes('Extra')]).toEqual([
      409,
      true,
      false,
    ]);
  });

  it.for(['S3 only', 'DynamoDB only'] as const)(
    'leaves a lock that is taken over between its read and its delete, in %s',
    async (mode) => {
      let takeOver: (() => Promise<unknown>) | undefined;
      const address = await startProxy(moto.endpoint, (request) => {
        const isDelete =
          request.method === 'DELETE' || String(request.headers['x-amz-target']).endsWith('DeleteItem');
        return isDelete ? takeOver!() : undefined;
      });
      const { broker, writeFile, writeItem, lockIds } = await scene(mode, address);
      takeOver = () => (mode === 'S3 only' ? writeFile(THEIRS) : writeItem(THEIRS));
      const run = await broker.begin();
      expect((await run.close(await run.open('state'))).status).toBe(200);
      expect(await lockIds()).toEqual(['theirs']);
    },
  );

  it('knows its own lock when the answer to its create is lost', async () => {
    let puts = 0;
    const address = await startProxy(moto.endpoint, ({ method }) =>
      method === 'PUT' && ++puts === 1 ? 'drop-reply' : undefined,
    );
    const { broker, lockIds } = await scene('S3 only', address);
    const { data } = await (await broker.begin()).open('state');
    expect([await lockIds(), puts]).toEqual([[data.lock_id], 2]);
  });

  describe('under exec', () => {
    /** A command that ignores SIGTERM, and notes the time for as long as it lives. */
    async function startStubborn(env: object) {
      const file = join(scratchFolder(), 'alive');
      const program = `process.on('SIGTERM', () => console.log('asked'));
        setInterval(() => require('fs').appendFileSync('${file}', Date.now() + '\\n'), 10); console.log('up');`;
      const sublet = startSublet(
        ['exec', '--role', 'state', '--heartbeat-timeout', '6s', '--', process.execPath, '-e', program],
        env,
      );
      await sublet.until('the command ran', () => sublet.stdout.includes('up'));
      return { sublet, lastAliveAt: () => Number(readFileSync(file, 'utf8').trim().split('\n').at(-1)) };
    }

    const leaseOf = async (broker) =>
      (await broker.request('GET', '/v1/leases', { token: TOKENS.ops })).body.items[0];
    const revokedLease = (broker) =>
      waitFor('the release', async () =>
        ((lease) => lease.state === 'revoked' && lease)(await leaseOf(broker)),
      );

    it('has the command dead before the release when the broker cannot be reached', async () => {
      const { broker, lockIds } = await scene('S3 only');
      let isCut = false;
      const SUBLET_ADDR = await startProxy(broker.address, () => (isCut ? 'answered' : undefined));
      const { sublet, lastAliveAt } = await startStubborn({ ...broker.clientEnv, SUBLET_ADDR });
      isCut = true;
      const lease = await revokedLease(broker);
      expect([lease.reason, await lockIds()]).toEqual(['heartbeat_timeout', []]);
      expect(lastAliveAt()).toBeLessThan(Date.parse(lease.closed_at));
      expect(sublet.output).toMatch(/asked[^]*has not confirmed the lock/);
    });

    it('has the command dead before the release when exec alone is killed', async () => {
      const { broker } = await scene('S3 only');
      const { sublet, lastAliveAt } = await startStubborn(broker.clientEnv);
      sublet.child.kill('SIGKILL');
      const lease = await revokedLease(broker);
      expect(lastAliveAt()).toBeLessThan(Date.parse(lease.closed_at));
    });

    it("keeps the lock through an operator's end of the run until the command is dead, and no longer", async () => {
      const { broker, lockIds } = await scene('S3 only');
      const { sublet, lastAliveAt } = await startStubborn(broker.clientEnv);
      const { run_id } = await leaseOf(broker);
      const { status, body } = await broker.request('DELETE', `/v1/runs/${run_id}`, { token: TOKENS.ops });
      expect([status, body.leases[0].state, (await lockIds()).length]).toEqual([202, 'revoking', 1]);
      expect(await sublet.finished).toMatchObject({ code: 124, stdout: expect.stringContaining('asked') });
      const lease = await leaseOf(broker);
      expect([lease.state, await lockIds()]).toEqual(['revoked', []]);
      expect(lastAliveAt()).toBeLessThan(Date.parse(body.leases[0].held_until));
    });

    it('stops the command when someone forces the lock, and gives back the half that is still ours', async () => {
      const { broker, removeItem, lockIds } = await scene('both');
      const sublet = startSublet(
        [
          'exec',
          '--role',
          'state',
          '--heartbeat-timeout',
          '6s',
          '--',
          'sh',
          '-c',
          'echo held; exec sleep 60',
        ],
        broker.clientEnv,
      );
      await sublet.until('it held the lock', () => sublet.stdout.includes('held'));
      await removeItem();
      expect(await sublet.finished).toMatchObject({
        code: 124,
        stderr: expect.stringContaining('lost (revoked_elsewhere)'),
      });
      expect(await lockIds()).toEqual([]);
    });
  });
});
