import { chmodSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { SignJWT, UnsecuredJWT } from 'jose';
import { afterAll, beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { beginRun } from '../../src/client/index.ts';
import { KeySet } from '../../src/identity/oidc/key-set.ts';
import { TOKENS } from '../support/api.ts';
import { type InProcess, startInProcess } from '../support/daemon.ts';
import { freePort, scratchFolder } from '../support/processes.ts';
import { sendJson, serve } from '../support/proxy.ts';
import { baseConfig, runSublet, SECRETS, TOKEN_ROLE, writeConfig } from '../support/sublet.ts';
import { haveClis, homeWithProvider, Workspace } from '../support/terraform.ts';
import { AUDIENCE, CLAIMS, HOOK_SECRET, type Issuer, newKey, startIssuer } from './issuer.ts';

const PRESETS = Object.keys(CLAIMS);

function configFor(issuer: Issuer, rest: object = {}) {
  const identities = {
    ...baseConfig().identities,
    ...Object.fromEntries(PRESETS.map((preset) => [preset, issuer.identity(preset, rest)])),
  };
  return baseConfig({
    identities,
    roles: { api: { ...TOKEN_ROLE, allow: PRESETS.map((identity) => ({ identity })) } },
  });
}

let issuer: Issuer;
let broker: InProcess;

beforeAll(async () => {
  issuer = await startIssuer();
  const listen = `127.0.0.1:${await freePort()}`;
  broker = await startInProcess(
    { ...configFor(issuer, { audience: [AUDIENCE, `http://${listen}`] }), listen },
    { HOOK_SECRET },
  );
});
afterAll(() => (issuer.stop(), broker.stop()));

const begin = (token: string, at = broker) => at.request('POST', '/v1/runs', { token });

describe('a token', () => {
  it.for([
    [
      'github',
      { run_id: '5', check_run_id: '6' },
      'acme/orders Deploy run 5 attempt 1',
      '/acme/orders/actions/runs/5/job/6',
    ],
    ['gitlab', { job_id: '302' }, 'acme/orders main job 302', '/gitlab/acme/orders/-/jobs/302'],
    [
      'hcp-terraform',
      { terraform_run_id: 'run-X' },
      'acme orders run-X apply',
      '/app/acme/workspaces/orders/runs/run-X',
    ],
    [
      'buildkite',
      { job_id: 'j 1' },
      'acme orders build 12 deploy',
      'https://buildkite.com/acme/orders/builds/12#j%201',
    ],
    ['kubernetes', undefined, 'jobs:migrate pod migrate-x7', null],
  ] as const)('of %s gives its run a name and a link', async ([preset, claims, name, link]) => {
    const { body } = await begin(await issuer.sign(preset, CLAIMS[preset](claims as any)));
    expect(body).toMatchObject({
      identity: preset,
      name,
      url: link && expect.stringMatching(new RegExp(`${link}$`)),
    });
  });

  const now = () => Math.floor(Date.now() / 1000);
  const signed = (claims: object) => issuer.sign('github', CLAIMS.github(claims));
  const valid = () => ({
    ...CLAIMS.github(),
    iss: `${issuer.origin}/github`,
    aud: AUDIENCE,
    iat: now(),
    exp: now() + 60,
  });
  const refused = {
    'has just expired': [() => signed({ exp: now() - 1 }), 'expired'],
    'never expires': [() => signed({ exp: undefined }), '"exp" is missing'],
    'has a subject that is not text': [() => signed({ sub: { toString: 1 } }), '"sub"'],
    'is not valid yet': [() => signed({ nbf: now() + 600 }), '"nbf"'],
    'is older than finished jobs are remembered': [() => signed({ iat: now() - 90_000 }), 'max_token_age'],
    'is for another audience': [
      () => signed({ aud: 'https://github.com/acme' }),
      `audience must be ${AUDIENCE}`,
    ],
    'has no audience': [() => signed({ aud: undefined }), 'audience must be'],
    'is from another issuer': [() => issuer.sign('elsewhere', CLAIMS.github()), 'its issuer is none'],
    'is unsigned': [() => new UnsecuredJWT(valid()).encode(), 'not signed'],
    "is signed by a stranger under the issuer's key id": [
      async () => issuer.sign('github', CLAIMS.github(), { ...(await newKey()), kid: issuer.key.kid }),
      'not signed',
    ],
    'is signed with the public key as a shared secret': [
      () =>
        new SignJWT(valid())
          .setProtectedHeader({ alg: 'HS256', kid: issuer.key.kid })
          .sign(Buffer.from(issuer.key.jwk.n!)),
      'not signed',
    ],
    'is oversized': [() => signed({ padding: 'x'.repeat(50_000) }), 'larger than the limit'],
    'is garbled': [() => 'a.b.c', 'matches none'],
  } as const;

  it.for(Object.keys(refused))('that %s gets 401 and changes nothing', async (name) => {
    const [make, detail] = refused[name];
    const [token, before] = [await make(), await broker.metric('sublet_runs{state="active"}')];
    expect(await begin(token)).toMatchObject({
      status: 401,
      body: { code: 'invalid_token', detail: expect.stringContaining(detail) },
    });
    expect(await broker.metric('sublet_runs{state="active"}')).toBe(before);
    expect(JSON.stringify(broker.logs)).not.toContain(token);
  });
});

describe("an issuer's keys", () => {
  async function startOwn() {
    const own = await startIssuer();
    const at = await startInProcess(configFor(own), { HOOK_SECRET });
    onTestFinished(() => (own.stop(), at.stop()));
    return { own, at, token: (key?: any) => own.sign('github', CLAIMS.github(), key) };
  }

  it('may rotate, and a flood of unknown key ids causes no flood of fetches', async () => {
    const { own, at, token } = await startOwn();
    expect((await begin(await token(), at)).status).toBe(201);
    const [startedAt, fetchesBefore, retired] = [Date.now(), own.fetches, own.key];
    own.key = await newKey();
    for (let wave = 0; wave < 10; wave++) {
      const flood = Array.from({ length: 30 }, async (_, n) =>
        begin(await token({ ...retired, kid: `${wave}-${n}` }), at),
      );
      for (const reply of await Promise.all(flood))
        expect(reply).toMatchObject({ status: 401, body: { code: 'unknown_signing_key' } });
    }

    await (await beginRun({ address: at.address, token: await token() })).end();
    expect((await begin(await token(retired), at)).status).toBe(401);
    // Discovery and the keys, once in 5 s.
    expect(own.fetches - fetchesBefore).toBeLessThanOrEqual(2 * Math.ceil((Date.now() - startedAt) / 5_000));
  });

  it('that cannot be fetched give 503, without a flood either', async () => {
    const { own, at, token } = await startOwn();
    own.down = true;
    for (let count = 0; count < 20; count++)
      expect(await begin(await token(), at)).toMatchObject({
        status: 503,
        body: { code: 'issuer_unavailable' },
      });
    expect(own.fetches).toBeLessThan(5);
    const { code, stdout } = await runSublet(['check', '--config', writeConfig(configFor(own))], {
      ...SECRETS,
      HOOK_SECRET,
    });
    expect([code, stdout]).toEqual([1, expect.stringMatching(/error +identity github: .*answered 500/)]);
  });

  it('serve for an hour of an outage, and a withdrawn one is dropped within minutes', async () => {
    const own = await startIssuer();
    onTestFinished(() => own.stop());
    let time = 0;
    const keys = new KeySet({ issuer: `${own.origin}/x` }, { now: () => time });
    const find = async (kid: string) =>
      Promise.resolve(keys.find({ alg: 'RS256', kid }, {} as any)).then(
        () => 'found',
        (error) => error.code,
      );
    const first = own.key.kid;
    expect(await find(first)).toBe('found');
    [own.down, time] = [true, 59 * 60_000];
    expect(await find(first)).toBe('found');
    time = 61 * 60_000;
    expect(await find(first)).toBe('issuer_unavailable');

    [own.down, time] = [false, 62 * 60_000];
    expect(await find(first)).toBe('found');
    [own.key, time] = [await newKey(), 73 * 60_000];
    await expect.poll(() => find(first)).toBe('unknown_signing_key');
  });

  it('are not taken from a document that names another issuer, and can be behind a token', async () => {
    const url = await serve((request, response) =>
      request.headers.authorization === 'Bearer t'
        ? sendJson(response, 200, { keys: [], issuer: 'https://other.example.com' })
        : sendJson(response, 401, {}),
    );
    const refresh = (source: object) => new KeySet({ issuer: url, ...source }, Date).refresh();
    expect(await refresh({ bearerToken: () => 't' })).toContain('names another issuer');
    expect(await refresh({ jwksUrl: url })).toContain('answered 401');
    expect(await refresh({ jwksUrl: url, bearerToken: () => 't' })).toBeUndefined();
  });
});

describe("the job's token is found", () => {
  const lastIdentity = async () =>
    (await broker.request('GET', '/v1/runs?limit=1', { token: TOKENS.ops })).body.items[0].identity;
  const exec = (env: object) =>
    runSublet(['exec', '--role', 'api', '--', 'true'], { SUBLET_ADDR: broker.address, ...env });

  const environments = {
    async github() {
      issuer.jobClaims = CLAIMS.github();
      return issuer.githubEnv();
    },
    'hcp-terraform': async () => ({
      TFC_WORKLOAD_IDENTITY_TOKEN: 'for-another-audience',
      TFC_WORKLOAD_IDENTITY_TOKEN_SUBLET: await issuer.sign('hcp-terraform', CLAIMS['hcp-terraform']()),
    }),
    async buildkite() {
      const folder = scratchFolder();
      const token = await issuer.sign('buildkite', CLAIMS.buildkite());
      const expected = `oidc request-token --audience ${broker.address} --claim organization_id,pipeline_id`;
      writeFileSync(
        join(folder, 'buildkite-agent'),
        `#!/bin/sh\n[ "$*" = "${expected}" ] && echo ${token}\n`,
      );
      chmodSync(join(folder, 'buildkite-agent'), 0o755);
      return { BUILDKITE: 'true', PATH: `${folder}:${process.env.PATH}` };
    },
  };

  it.for(Object.keys(environments))('on %s by the command line', async (name) => {
    expect((await exec(await environments[name]())).code).toBe(0);
    expect(await lastIdentity()).toBe(name);
  });

  it.skipIf(!haveClis()).for(Object.keys(environments))('on %s by the Terraform provider', async (name) => {
    const env = {
      HOME: await homeWithProvider(),
      SUBLET_ADDR: broker.address,
      ...(await environments[name]()),
    };
    await (
      await new Workspace('Terraform 1.15', env).init('ephemeral "sublet_lease" "it" { role = "api" }')
    ).must('plan');
    expect(await lastIdentity()).toBe(name);
  });

  it('for SUBLET_AUDIENCE, and else its absence is explained', async () => {
    const github = await environments.github();
    expect((await exec({ ...github, SUBLET_AUDIENCE: AUDIENCE })).code).toBe(0);
    expect((await exec({ ...github, SUBLET_AUDIENCE: 'other' })).stderr).toContain('Check SUBLET_AUDIENCE');
    expect((await exec({ ...github, ACTIONS_ID_TOKEN_REQUEST_TOKEN: 'wrong' })).stderr).toContain(
      'GitHub gave the job no identity token (403',
    );
    expect((await exec({ GITHUB_ACTIONS: 'true' })).stderr).toContain('id-token: write');
  });
});
