// What each event of test/isolation/events.ts does to runs that only want to live on.
import { EVENTS, runEvent } from '../test/isolation/events.ts';
import { startServers } from '../test/isolation/site.ts';
import { hold, quantile, show } from './support/figures.ts';
import { residentMbOf } from './support/usage.ts';

const SAMPLE_INTERVAL_MS = 20;

export default async function measure(): Promise<void> {
  const servers = await startServers();
  for (const name of Object.keys(EVENTS)) {
    let peakMb = 0;
    let sampler: NodeJS.Timeout | undefined;
    const { outcome, harms, heartbeatsMs } = await runEvent(servers, name, ({ process: { child } }) => {
      sampler = setInterval(() => (peakMb = Math.max(peakMb, residentMbOf(child.pid!))), SAMPLE_INTERVAL_MS);
    }).finally(() => clearInterval(sampler));
    const p99Ms = quantile(heartbeatsMs, 0.99);
    console.log(name);
    show('what happened', outcome);
    hold(
      'failed heartbeats and refused logins',
      [harms.length, ...new Set(harms)].join('\n'),
      '0',
      harms.length === 0,
    );
    hold(
      'heartbeats',
      `p99 ${p99Ms.toFixed(0)} ms, worst ${quantile(heartbeatsMs, 1).toFixed(0)} ms`,
      '1 s',
      p99Ms < 1_000,
    );
    hold("the broker's peak resident memory", `${peakMb.toFixed(0)} MB`, '400 MB', peakMb < 400);
  }
}
