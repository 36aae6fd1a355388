import { join } from 'node:path';
import { mustRun } from '../support/processes.ts';
import { ROOT } from '../support/programs.ts';

/** Runs `flood.ts` against a broker, and resolves to how often each outcome occurred. */
export async function flood(
  broker: { address: string },
  kind: string,
  connections: number,
  lastsMs: number,
  token = '',
) {
  const args = [kind, new URL(broker.address).port, `${connections}`, `${lastsMs}`, token];
  const script = join(ROOT, 'test/isolation/flood.ts');
  return JSON.parse(
    await mustRun(process.execPath, ['--import', 'tsx', script, ...args], { cwd: ROOT }),
  ) as Record<string, number>;
}
