import { connect } from 'node:net';
import { text as readAll } from 'node:stream/consumers';
import fc from 'fast-check';
import { afterAll, beforeAll, expect, it } from 'vitest';
import { type RawRun, TOKENS } from '../support/api.ts';
import { type InProcess, startInProcess } from '../support/daemon.ts';
import { baseConfig } from '../support/sublet.ts';

let broker: InProcess;
let run: RawRun;

beforeAll(async () => {
  broker = await startInProcess(baseConfig());
  run = await broker.begin({ heartbeat_timeout_seconds: 600 });
});
afterAll(() => broker.stop());

function expectProblem(reply, status: number, detail: string) {
  expect(reply.headers.get('content-type')).toContain('application/problem+json');
  expect(reply).toMatchObject({ status, body: { status, detail: expect.stringContaining(detail) } });
}

it.for([
  ['{"roles": [', 'not valid JSON'],
  ['null', 'must be a JSON object'],
  ['[]', 'must be a JSON object'],
  ['{"__proto__": {"a": 1}}', 'not valid JSON'],
  [{ heartbeat_timeout: 30 }, 'unknown field "heartbeat_timeout"'],
  [{ heartbeat_timeout_seconds: 1 }, 'heartbeat_timeout_seconds must be >= 2'],
  [{ heartbeat_timeout_seconds: '30' }, 'heartbeat_timeout_seconds must be number'],
  [{ heartbeat_timeout_seconds: 1e300 }, 'from 2 to 3600'],
  [{ roles: 'api' }, 'roles must be array'],
  [{ labels: { a: 1 } }, 'labels.a must be string'],
  [{ labels: { 'a b': 'c' } }, 'labels has a key'],
  [{ labels: { a: 'x'.repeat(257) } }, '256 characters'],
] as const)('a begin with %j is a 400 that names the cause', async ([body, detail]) => {
  expectProblem(await broker.request('POST', '/v1/runs', { token: TOKENS.laptop, body }), 400, detail);
});

it.for([
  [undefined, 'must be a JSON object'],
  [{}, "required property 'role'"],
  [{ role: '../api' }, 'role must match'],
  [{ role: 'api', params: { scopes: { a: 1 } } }, 'params.scopes must be'],
  [{ role: 'api', params: { ttl: '1h' } }, 'It takes scopes'],
] as const)('an open with %j is a 400 that names the cause', async ([body, detail]) => {
  expectProblem(await run.request('POST', '/v1/runs/self/leases', { body }), 400, detail);
});

it('a body of 64 KiB passes, and one byte more gets 413', async () => {
  const send = (size: number) =>
    broker.request('POST', '/v1/runs', { token: TOKENS.laptop, body: '{}'.padEnd(size) });
  expect((await send(65_536)).status).toBe(201);
  expectProblem(await send(65_537), 413, '64 KiB');
});

it('odd paths, queries, headers and content types get problem documents', async () => {
  const operator = (path: string) => broker.request('GET', path, { token: TOKENS.ops });
  expectProblem(await operator('/v2/runs'), 404, 'No route');
  expectProblem(await operator('/v1/runs/self'), 404, 'no run');
  expectProblem(await operator(`/v1/leases/${run.id}`), 404, 'no lease');
  expectProblem(await operator(`/v1/leases/${'a'.repeat(500)}`), 404, '');
  expectProblem(await operator('/v1/leases/%zz'), 400, 'malformed');
  expectProblem(await operator('/v1/leases?limit=501'), 400, '1 to 500');
  expectProblem(await operator('/v1/leases?state=gone'), 400, 'one of opening');
  expectProblem(await operator('/v1/leases?cursor=x'), 400, 'next_cursor');
  expectProblem(await operator('/v1/leases?rol=api'), 400, 'unknown field "rol"');
  expectProblem(await run.tryOpen('api', { key: 'k'.repeat(256) }), 400, '255 characters');
  expectProblem(await broker.request('GET', '/v1/runs', { token: 'x'.repeat(140_000) }), 431, '128 KiB');
  const form = {
    token: TOKENS.laptop,
    body: '{}',
    headers: { 'content-type': 'application/x-www-form-urlencoded' },
  };
  expectProblem(await broker.request('POST', '/v1/runs', form), 415, 'application/json');
});

it('bytes that are not HTTP get a problem document', async () => {
  const socket = connect(Number(new URL(broker.address).port), '127.0.0.1');
  socket.write('hello\r\n\r\n');
  expect(await readAll(socket)).toMatch(/^HTTP\/1.1 400 .*"code":"invalid_request"/s);
});

it('no body makes a 500', async () => {
  const field = fc.constantFrom(
    'role',
    'params',
    'roles',
    'labels',
    'heartbeat_timeout_seconds',
    'token',
    'scopes',
  );
  const value = fc.oneof(fc.jsonValue(), fc.constant('api'), fc.dictionary(field, fc.jsonValue()));
  const target = fc.constantFrom(
    ['/v1/runs', TOKENS.laptop],
    ['/v1/runs/self/leases', run.token],
    ['/v1/introspect', TOKENS.ops],
  );
  const body = fc.oneof(
    fc.dictionary(field, value, { maxKeys: 2 }),
    fc.json(),
    fc.string({ unit: 'binary' }),
  );
  await fc.assert(
    fc.asyncProperty(
      target,
      body,
      async ([path, token], sent) => (await broker.request('POST', path, { token, body: sent })).status < 500,
    ),
    { numRuns: 500 },
  );
});
