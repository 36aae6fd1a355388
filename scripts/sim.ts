// Runs the lifecycle's simulation over many seeds, or replays one with its history.
import { parseArgs } from 'node:util';
import { simulate } from '../test/sim/simulate.ts';

const { values } = parseArgs({
  options: { seed: { type: 'string' }, from: { type: 'string' }, count: { type: 'string' } },
});
const first = Number(values.seed ?? values.from ?? 1);
const count = values.seed === undefined ? Number(values.count ?? 10_000) : 1;
if (!Number.isInteger(first) || !Number.isInteger(count) || count < 1)
  throw new Error('Seeds and counts are whole numbers.');

let failed = 0;
for (let seed = first; seed < first + count; seed++) {
  const { violations, history } = await simulate(seed);
  if (values.seed !== undefined) console.log(history.join('\n'));
  if (violations.length === 0) continue;
  failed += 1;
  console.log(`Seed ${seed}: ${violations[0]}. Replay with: npm run sim -- --seed ${seed}`);
}
console.log(`${count - failed} passed, ${failed} failed`);
process.exitCode = failed > 0 ? 1 : 0;
