import { summaryOf } from '../cli/exec/reports.ts';
import { describeError, printLines } from '../cli/output.ts';
import type { Receipt } from '../client/index.ts';
import { endJobRun, type Handover } from './end.ts';
import { append, command, state } from './runner.ts';

/** A provider's words stay text in Markdown. */
function cell(text: string | null): string {
  return (text ?? '').replace(/[^\w :./-]/g, (character) =>
    /\s/.test(character) ? ' ' : `&#${character.codePointAt(0)};`,
  );
}

function tableOf({ id, end_reason, leases }: Receipt): string {
  const rows = leases.map(({ role, state: fate, lost, reason, expires_at, last_error }) => {
    const note = fate === 'released' ? `Cannot be revoked. Expires: ${expires_at ?? 'never'}` : last_error;
    return [role, lost ? `${fate}, lost` : fate, reason, note].map(cell);
  });
  const table = [['Role', 'State', 'Reason', 'Note'], ['---', '---', '---', '---'], ...rows].map(
    (row) => `| ${row.join(' | ')} |`,
  );
  return [
    `### Sublet: ${cell(id)} (${cell(end_reason)})`,
    '',
    ...(rows.length > 0 ? table : ['Nothing was leased.']),
  ].join('\n');
}

function stopKeeper(): void {
  try {
    // Without heartbeats, the broker ends the run by itself.
    process.kill(Number(state('keeper')), 'SIGKILL');
  } catch {
    // It never started, or is gone.
  }
}

/** Never fails the job: its work is done, and the broker finishes what is left. */
export async function postStep(): Promise<void> {
  const handover = state('handover');
  if (handover === undefined) return;
  let receipt: Receipt;
  try {
    receipt = await endJobRun(JSON.parse(handover) as Handover);
  } catch (error) {
    stopKeeper();
    return command(
      'warning',
      `The leases are not confirmed revoked. The heartbeat timeout will end the run. ${describeError(error)}`,
    );
  }
  // If the run had ended before, the keeper has exited, and its id may be another process's by now.
  if (receipt.end_reason === 'completed') stopKeeper();
  else await command('warning', `The run ended before the job did (${receipt.end_reason}).`);
  for (const { role, reason, lost } of receipt.leases)
    if (lost) await command('warning', `The lease of ${role} was lost (${reason}).`);
  const summary = summaryOf(receipt) || 'Nothing was leased.';
  if (receipt.state === 'ended') printLines([summary]);
  else await command('warning', summary);
  append('GITHUB_STEP_SUMMARY', tableOf(receipt));
}
