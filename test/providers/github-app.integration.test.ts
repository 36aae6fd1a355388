import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { startIssuer } from '../ci/issuer.ts';
import { startInProcess } from '../support/daemon.ts';
import { have } from '../support/programs.ts';
import { baseConfig, BrokerProcess } from '../support/sublet.ts';
import { Valkey } from '../support/valkey.ts';
import { configOf, describeContract, findingsOf, type Subject } from './contract.ts';
import { APP, startGithub } from './github.ts';

describe.skipIf(!have('valkey'))('the github-app provider', () => {
  let github: Awaited<ReturnType<typeof startGithub>>;
  let subject: Subject;

  beforeAll(async () => {
    github = await startGithub();
    subject = {
      provider: (base_url = github.baseUrl) => ({
        type: 'github-app',
        ...APP,
        private_key: { env: 'APP_KEY' },
        base_url,
      }),
      env: { APP_KEY: github.privateKey },
      role: { with: { repositories: ['web'], permissions: { contents: 'read' } } },
      traits: { renewable: false, revocable: true, guarded: false, exclusive: false },
      secrets: ['token'],
      works: async ({ token }) => (await github.reachOf(token)) !== undefined,
      mintCount: async () => github.minted,
      refusal: {
        role: { with: { permissions: { issues: 'write' } } },
        cause: /422: The permissions requested/,
        isSeenByCheck: true,
      },
    };
  });
  afterAll(() => github.stop());

  describeContract(() => subject);

  async function startBroker(role = subject.role, rest: object = {}) {
    const broker = await startInProcess(configOf(subject, { role }, rest), subject.env);
    onTestFinished(() => broker.stop());
    return broker;
  }

  it("narrows a token by the caller's claims, and never takes another owner's repository for its namesake", async () => {
    const issuer = await startIssuer();
    onTestFinished(() => issuer.stop());
    const identities = {
      ...baseConfig().identities,
      ci: issuer.identity('github', { webhook_secrets: undefined }),
    };
    async function open(settings: object, claims: object) {
      const broker = await startBroker({ with: settings, allow: [{ identity: 'ci' }] }, { identities });
      return (await broker.begin({}, await issuer.sign('github', { sub: 'job', ...claims }))).tryOpen('role');
    }
    const reach = async (settings: object, claims: object) =>
      github.reachOf((await open(settings, claims)).body.data.token);
    const byName = {
      repositories: ['{{ claims.repository }}'],
      permissions: { contents: '{{ claims.level }}' },
    };

    expect(await reach(byName, { repository: 'acme/api', level: 'read' })).toEqual({
      repositories: ['api'],
      permissions: { contents: 'read' },
    });
    const byId = { repository_ids: ['{{ claims.repository_id }}'] };
    expect(await reach(byId, { repository_id: '11' })).toMatchObject({ repositories: ['web'] });
    const minted = github.minted;
    expect((await open(byName, { repository: 'stranger/vault', level: 'read' })).body.detail).toContain(
      'does not belong to Acme',
    );
    await expect(open(byName, { level: 'read' })).rejects.toThrow('role_not_allowed');
    expect((await open(byId, { repository_id: 'ANY_CLAIM' })).status).toBe(502);
    expect(github.minted).toBe(minted);
  });

  it('revokes a token after a restart and a rotation of the sealing key, and claims nothing without the old key', async () => {
    const store = (await Valkey.start()).url;
    const withKeys = (...names: string[]) =>
      configOf(subject, { role: subject.role }, {
        store,
        sealing_keys: names.map((env) => ({ env })),
      } as any);
    const keys = { OLD: randomBytes(32).toString('base64'), NEW: randomBytes(32).toString('base64') };
    const broker = await BrokerProcess.start(withKeys('OLD'), { ...subject.env, ...keys });
    async function restartWith(...names: string[]) {
      await broker.kill();
      broker.configure(withKeys(...names));
      await broker.resume();
    }
    const run = await broker.begin();
    const [early, late] = [await run.open('role'), await run.open('role')];

    await restartWith('NEW');
    expect((await run.close(early)).body).toMatchObject({
      state: 'revoking',
      last_error: expect.stringContaining('sealed with a key'),
    });
    await restartWith('NEW', 'OLD');
    expect(await github.reachOf(late.data.token)).toBeDefined();
    await run.end();
    await expect.poll(() => run.receipt()).toMatchObject({ state: 'ended' });
    for (const { data } of [early, late]) expect(await github.reachOf(data.token)).toBeUndefined();
  });

  it.for([
    ['Retry-After', 403, () => ({ 'retry-after': '2' })],
    [
      'a reset time',
      429,
      () => ({ 'x-ratelimit-remaining': '0', 'x-ratelimit-reset': `${Math.ceil(Date.now() / 1000) + 2}` }),
    ],
  ] as const)(
    'leaves GitHub alone until %s says, tells the caller, and still revokes meanwhile',
    async ([, status, headersOf]) => {
      const run = await (await startBroker()).begin();
      const earlier = await run.open('role');
      github.interruption = { method: 'POST', status, headers: headersOf() };
      const limitedAt = Date.now();
      const refusal = await run.tryOpen('role');
      expect([refusal.status, refusal.headers.get('retry-after')]).toEqual([
        503,
        expect.stringMatching(/^[23]$/),
      ]);
      expect((await run.close(earlier)).body.state).toBe('revoked');

      github.routes = [];
      await expect.poll(async () => (await run.tryOpen('role')).status).toBe(201);
      expect(Date.now() - limitedAt).toBeGreaterThanOrEqual(1_990);
      expect(github.routes.filter((route) => route.startsWith('POST'))).toHaveLength(1);
    },
  );

  it.for([
    { status: 403, headers: { 'retry-after': '1' } },
    { status: 401, body: '<h1>Log in to the proxy</h1>' },
    { status: 401, body: '{"message":"Bad credentials"}' },
    { status: 200, body: '<h1>Welcome</h1>' },
  ])('does not take the reply $status to a new token for a revocation, and tries again', async (reply) => {
    const run = await (await startBroker()).begin();
    const lease = await run.open('role');
    github.interruption = { method: 'DELETE', ...reply };
    expect((await run.close(lease)).body.state).toBe('revoking');
    await expect.poll(() => run.lease(lease)).toMatchObject({ state: 'revoked' });
    expect(await github.reachOf(lease.data.token)).toBeUndefined();
  });

  it('has its check name a wrong key, a text that is no key, and a repository out of reach', async () => {
    const other = generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({
      type: 'pkcs8',
      format: 'pem',
    });
    const verdict = async (APP_KEY: unknown) =>
      (await findingsOf(configOf(subject, { role: { with: { repositories: ['gone'] } } }), { APP_KEY })).at(
        -1,
      ).message;
    expect(await verdict(other)).toContain('401');
    expect(await verdict('no key')).toContain('not an RSA key');
    expect(await verdict(github.privateKey)).toContain('cannot reach the repository gone');
  });
});
