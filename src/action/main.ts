// The entry point of action/bundle.cjs. The one bundle serves as the action's main and post steps, as the
// heartbeat process, and as the `sublet` command of later steps.
import { createClientProgram, runProgram } from '../cli/program.ts';
import { describeError } from '../client/errors.ts';
import { HEARTBEAT_MODE, runHeartbeatProcess } from './heartbeat-process.ts';
import { CLI_MODE, runMainStep } from './main-step.ts';
import { runPostStep } from './post-step.ts';
import { sendCommand } from './runner.ts';

function exitOnError(work: Promise<void>): void {
  work.catch(async (error: unknown) => {
    await sendCommand('error', describeError(error));
    process.exit(1);
  });
}

/** Called by action/main.cjs. */
export function main(bundlePath: string): void {
  exitOnError(runMainStep(bundlePath));
}

/** Called by action/post.cjs. */
export function post(): void {
  exitOnError(runPostStep());
}

const [mode, ...args] = process.argv.slice(2);
if (mode === HEARTBEAT_MODE) exitOnError(runHeartbeatProcess());
if (mode === CLI_MODE) runProgram(createClientProgram(), args);
