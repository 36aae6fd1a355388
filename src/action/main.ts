// One bundle serves as the action's two steps, as its keeper, and as the `sublet` command of later steps.
import { describeError } from '../cli/output.ts';
import { createClientProgram, runProgram } from '../cli/program.ts';
import { keep } from './keeper.ts';
import { mainStep } from './main-step.ts';
import { postStep } from './post-step.ts';
import { command } from './runner.ts';

function step(work: Promise<void>): void {
  work.catch(async (error: unknown) => {
    await command('error', describeError(error));
    process.exit(1);
  });
}

export function main(bundle: string): void {
  step(mainStep(bundle));
}

export function post(): void {
  step(postStep());
}

const [mode, ...args] = process.argv.slice(2);
if (mode === 'keeper') step(keep());
if (mode === 'cli') runProgram(createClientProgram(), args);
