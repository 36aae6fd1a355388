import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { RepeatLimit } from '../../src/util/repeat-limit.ts';
import { TOKENS } from '../support/api.ts';
import { startInProcess } from '../support/daemon.ts';
import { baseConfig, TOKEN_ROLE } from '../support/sublet.ts';

async function startBroker(overrides: object) {
  const broker = await startInProcess(
    baseConfig({ roles: { api: { ...TOKEN_ROLE, with: { ttl: '1h' } } }, ...overrides }),
  );
  onTestFinished(() => broker.stop());
  return broker;
}

describe('a long receipt', () => {
  it('comes whole unless a page is asked for, and the pages add up to the whole', async () => {
    const broker = await startBroker({ runs: { max_leases_per_run: 250 } });
    const run = await broker.begin({ labels: { text: 'a"},\\' } });
    const leases = await Promise.all(Array.from({ length: 250 }, () => run.open('api')));
    const ended = await run.end();
    expect(ended).toMatchObject({ status: 200, body: { state: 'ended', labels: { text: 'a"},\\' } } });
    expect(ended.body.leases.map(({ id }) => id)).toEqual(leases.map(({ id }) => id as string).toSorted());
    expect(await run.receipt()).toEqual(ended.body);

    const first = (await run.request('GET', '/v1/runs/self?limit=200')).body;
    const second = (await run.request('GET', `/v1/runs/self?limit=200&cursor=${first.next_cursor}`)).body;
    expect([first.leases.length, second.next_cursor]).toEqual([200, null]);
    expect({ ...second, leases: [...first.leases, ...second.leases] }).toEqual({
      ...ended.body,
      next_cursor: null,
    });
  });
});

it('max_records bounds the runs and leases that one account leaves in the store, until the retention has passed', async () => {
  const { identities } = baseConfig();
  const laptop = { ...identities.laptop, quotas: { max_records: 3 } };
  const broker = await startBroker({ identities: { ...identities, laptop }, runs: { retention: '2s' } });
  const run = await broker.begin();
  for (let count = 0; count < 2; count++) await run.close(await run.open('api'));
  const tryBegin = () => broker.request('POST', '/v1/runs', { token: TOKENS.laptop });
  for (const reply of await Promise.all([run.tryOpen('api'), tryBegin()]))
    expect(reply).toMatchObject({ status: 429, body: { detail: expect.stringContaining('max_records') } });
  expect((await run.end()).status).toBe(200);
  await expect.poll(async () => (await tryBegin()).status).toBe(201);
});

it('lines beyond a limit are counted at the end of the minute, and the next minute starts afresh', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const reports: unknown[] = [];
  const limit = new RepeatLimit<string>((last, count) => reports.push([last, count]));
  const admitted = ['a1', 'a2', 'a3', 'b1', 'a4'].filter((item) => limit.admits(item[0], item, 2));
  expect([admitted, reports]).toEqual([['a1', 'a2', 'b1'], []]);
  vi.advanceTimersByTime(60_000);
  expect([limit.admits('a', 'a5', 2), reports]).toEqual([true, [['a4', 2]]]);
});
