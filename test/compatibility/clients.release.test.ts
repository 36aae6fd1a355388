// An earlier release's clients against today's broker: what users have until they upgrade.
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { type Issuer, startIssuer } from '../ci/issuer.ts';
import { startActionJob } from '../ci/runner.ts';
import { TOKENS } from '../support/api.ts';
import { holdsUntil, mustRun, Started } from '../support/processes.ts';
import { have } from '../support/programs.ts';
import { type SharedStack, startSharedStack } from '../support/shared-stack.ts';
import { haveStack } from '../support/stack.ts';
import { type BrokerProcess, LAPTOP } from '../support/sublet.ts';
import { flat, homeWithProvider, postgresEnv, Workspace } from '../support/terraform.ts';
import { LEASE, LOG_IN, provisioner, TELL, toldLogin } from '../terraform/scene.ts';
import { RELEASES } from './releases.ts';

const TTL_MS = 4_000;

/** Longer than the TTL and the heartbeat timeouts below, so that a login needs its client's heartbeats to last. */
const WORK_SECONDS = 5;

/** Uses each call of the library once, and prints what it saw. */
const LIBRARY_USER = `
  import { beginRun, joinRun, listRoles, SubletError } from 'sublet';
  import pg from 'pg';
  const logIn = async ({ data }) => {
    const client = new pg.Client({ user: data.username, password: data.password, database: 'orders' });
    return client.connect().then(() => client.end().then(() => true), () => false);
  };
  const run = await beginRun({ heartbeatTimeoutSeconds: 3, labels: { client: 'library' } });
  const child = await joinRun(await run.narrowedToken(['orders']));
  const [kept, closed] = [await run.open('orders'), await child.open('orders')];
  const refusal = await run.open('payroll').catch((error) => error instanceof SubletError && error.code);
  await new Promise((resolve) => setTimeout(resolve, ${WORK_SECONDS * 1000}));
  const renewed = await run.renew(kept.id);
  await child.close(closed.id);
  await child.end();
  const logins = [await logIn(kept), await logIn(closed)];
  const receipt = await run.end();
  console.log(JSON.stringify({ roles: await listRoles(), refusal, renewed, logins, receipt }));`;

describe.skipIf(!haveStack() || !have('terraform'))("today's broker", () => {
  let stack: SharedStack;
  let issuer: Issuer;
  let broker: BrokerProcess;
  let env: Record<string, string>;

  beforeAll(async () => {
    const settings = { public_fields: ['username'] };
    [stack, issuer] = await Promise.all([
      startSharedStack({ orders: { ttl: `${TTL_MS / 1000}s`, settings } }),
      startIssuer(),
    ]);
    const config: any = stack.config();
    config.identities.github = issuer.identity('github', { webhook_secrets: undefined });
    config.roles.orders.allow = [...LAPTOP, { identity: 'github' }];
    broker = await stack.startBroker(config);
    env = { ...broker.clientEnv, ...postgresEnv(stack.postgres.port) };
  });
  afterAll(() => issuer.stop());

  const users = () => stack.postgres.usersOf('orders');

  describe.for(RELEASES.map((release) => [release.name, release] as const))(
    'serves from %s',
    ([, release]) => {
      const startExec = (...args: string[]) =>
        new Started(process.execPath, [release.sublet, 'exec', '--heartbeat-timeout', '3s', ...args], {
          env,
        });

      it('sublet exec, whose command keeps its login past the TTL and no longer', async () => {
        const script = `sleep ${WORK_SECONDS} && ${LOG_IN} > /dev/null && echo $PGPASSWORD`;
        expect(await startExec('--role', 'orders', '--', 'sh', '-c', script).finished).toMatchObject({
          code: 0,
          stdout: '***\n',
          stderr: 'sublet: Revoked: orders.\n',
        });
        expect(await users()).toEqual([]);
      });

      it('sublet exec, which learns of a refusal and of a loss', async () => {
        expect(await startExec('--role', 'payroll', '--', 'true').finished).toMatchObject({
          code: 125,
          stderr: expect.stringContaining('payroll'),
        });
        const exec = startExec(
          '--role',
          'orders',
          '--on-loss',
          'stop',
          '--',
          'sh',
          '-c',
          'echo up; exec sleep 60',
        );
        await exec.until('the command ran', () => exec.stdout.includes('up'));
        const { body } = await broker.request('GET', '/v1/leases?state=active', { token: TOKENS.ops });
        await broker.request('DELETE', `/v1/leases/${body.items[0].id}`, { token: TOKENS.ops });
        expect(await exec.finished).toMatchObject({
          code: 124,
          stderr: expect.stringContaining('lost (operator)'),
        });
      });

      it("an operator's commands", async () => {
        const operate = (command: string) =>
          mustRun(process.execPath, [release.sublet, ...command.split(' ')], {
            env: { ...env, SUBLET_TOKEN: TOKENS.ops },
          });
        const job = await broker.begin({ heartbeat_timeout_seconds: 600, labels: { task: 'watched' } });
        const [revoked, ended] = [await job.open('orders'), await job.open('orders')];
        const { body: refusal } = await job.tryOpen('payroll');

        expect(await operate('runs list --label task=watched')).toMatch(
          new RegExp(`${job.id} +active .*laptop`),
        );
        expect(await operate(`runs show ${job.id}`)).toMatch(new RegExp(`${ended.id} +orders +active`));
        expect(await operate('leases list --state active --role orders')).toContain(revoked.id);
        expect(await operate(`leases find ${ended.data.username}`)).toMatch(new RegExp(`Run: +${job.id}`));
        expect(await operate(`policy explain --request ${refusal.request_id}`)).toContain('payroll');
        expect(await operate(`leases revoke ${revoked.id} --reason test`)).toMatch(/State: +revoked/);
        expect(await users()).toEqual([ended.data.username]);
        await operate('runs end --label task=watched --reason test');
        await expect.poll(users).toEqual([]);

        const block = JSON.parse(await operate('block --identity laptop --reason test --json'));
        expect(await operate('blocks')).toMatch(new RegExp(`${block.id} +laptop`));
        await expect(broker.begin()).rejects.toThrow('caller_blocked');
        await operate(`unblock ${block.id}`);
        await (await broker.begin()).end();
      });

      it('the library', async () => {
        const output = await mustRun(process.execPath, ['--input-type=module'], {
          cwd: release.root,
          env,
          input: LIBRARY_USER,
        });
        expect(JSON.parse(output)).toMatchObject({
          roles: [{ name: 'orders' }],
          refusal: 'role_not_allowed',
          renewed: { state: 'active' },
          logins: [true, false],
          receipt: {
            state: 'ended',
            end_reason: 'completed',
            labels: { client: 'library' },
            leases: [
              { state: 'revoked', reason: 'completed' },
              { state: 'revoked', reason: 'closed' },
            ],
          },
        });
        expect(await users()).toEqual([]);
      });

      it('the GitHub Action', async () => {
        const inputs = { address: broker.address, roles: 'orders', 'heartbeat-timeout': '3s' };
        const job = await startActionJob(issuer, inputs, release.root);
        expect(job.code, job.runner.output).toBe(0);
        await holdsUntil(Date.now() + WORK_SECONDS * 1000, async () =>
          expect(await stack.postgres.accepts(job.login)).toBe(true),
        );
        expect((await job.post()).code).toBe(0);
        expect(await users()).toEqual([]);
        expect(job.summary()).toContain('| orders | revoked | completed |');
      });

      it('the Terraform provider', async () => {
        const HOME = await homeWithProvider(release.sublet);
        const workspace = await new Workspace('Terraform 1.15', { ...env, HOME, TF_VAR_role: 'orders' }).init(
          LEASE + provisioner('use', `sleep ${WORK_SECONDS} && ${LOG_IN} && ${TELL}`),
        );
        const output = flat(await workspace.apply());
        expect(output).toContain('Renewal complete');
        expect(output).not.toContain('Warning');
        expect(await stack.postgres.accepts(toldLogin(workspace))).toBe(false);
        expect(await users()).toEqual([]);
      });
    },
  );
});
