import { mkdirSync, mkdtempSync, writeFileSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { installProvider } from '../cli/delivery/install.ts';
import { MIN_MASKED_BYTES } from '../cli/exec/masker.ts';
import { mergeLeases, textsToMask } from '../cli/exec/leased-values.ts';
import { writeSecretFiles } from '../cli/exec/secret-files.ts';
import { printLines, shellQuote, UsageError } from '../cli/output.ts';
import { parseDurationSeconds } from '../util/duration.ts';
import { beginRun, type BeginOptions, type Run } from '../client/index.ts';
import type { Handover } from './end.ts';
import { startKeeper } from './keeper.ts';
import { append, assign, command, input, listInput, runnerPath } from './runner.ts';

function runOptions(): BeginOptions {
  const address = input('address') || process.env.SUBLET_ADDR;
  if (!address) throw new UsageError('The input "address" must be the URL of the broker.');
  const timeout = input('heartbeat-timeout');
  const heartbeatTimeoutSeconds = parseDurationSeconds(timeout);
  if (timeout && heartbeatTimeoutSeconds === undefined)
    throw new UsageError('The input "heartbeat-timeout" must be a duration such as 30s.');
  const named = [...new Set([...listInput('roles'), ...listInput('allow-roles')])];
  return { address, heartbeatTimeoutSeconds, roles: named.length > 0 ? named : undefined };
}

function wantsTerraform(): boolean {
  const value = input('terraform').toLowerCase();
  if (!['', 'true', 'false'].includes(value))
    throw new UsageError('The input "terraform" must be true or false.');
  return value === 'true';
}

/** The runner masks each line of a value by itself, and so would mask every brace for a line that is one. */
async function mask(texts: readonly string[]): Promise<void> {
  const isLongEnough = (line: string): boolean => line.length >= MIN_MASKED_BYTES;
  for (const text of texts) {
    const lines = text
      .split(/[\r\n]/)
      .map((line) => line.trim())
      .filter(Boolean);
    const values = lines.length > 0 && lines.every(isLongEnough) ? [text] : lines.filter(isLongEnough);
    for (const value of values) await command('add-mask', value);
  }
}

/** Later steps may have another Node on PATH, or none. */
function provideCommand(folder: string, bundle: string): void {
  const bin = join(folder, 'bin');
  mkdirSync(bin);
  writeFileSync(
    join(bin, 'sublet'),
    `#!/bin/sh\nexec ${shellQuote(process.execPath)} ${shellQuote(bundle)} cli "$@"\n`,
    { mode: 0o755 },
  );
  append('GITHUB_PATH', bin);
}

async function leaseForJob(run: Run, bundle: string, withTerraform: boolean): Promise<void> {
  const folder = mkdtempSync(join(runnerPath('RUNNER_TEMP'), 'sublet-'));
  const caCertFile = process.env.SUBLET_CACERT ? resolve(process.env.SUBLET_CACERT) : undefined;
  const handover: Handover = { address: run.address, token: run.token, caCertFile, folder };
  // Before any lease, so that the post step can end the run whatever happens next.
  assign('GITHUB_STATE', { handover: JSON.stringify(handover) });

  const leases = await Promise.all(listInput('roles').map((role) => run.open(role)));
  await mask(textsToMask(leases));
  const { env, files } = mergeLeases(leases);
  assign('GITHUB_STATE', { keeper: String(await startKeeper(bundle, handover)) });
  provideCommand(folder, bundle);
  if (withTerraform) printLines([installProvider({})]);

  const own = { SUBLET_ADDR: run.address, SUBLET_RUN_TOKEN: run.token, SUBLET_NODE: process.execPath };
  assign('GITHUB_ENV', {
    ...env,
    ...writeSecretFiles(folder, files),
    ...own,
    ...(caCertFile && { SUBLET_CACERT: caCertFile }),
  });
  printLines([
    `Began ${run.id}.`,
    ...leases.map(
      ({ role, env: set, files: named }) => `Leased ${role}: ${Object.keys({ ...set, ...named }).join(', ')}`,
    ),
  ]);
}

/** Leases every role or none. */
export async function mainStep(bundle: string): Promise<void> {
  const withTerraform = wantsTerraform();
  const run = await beginRun(runOptions());
  try {
    await mask([run.token]);
    await leaseForJob(run, bundle, withTerraform);
  } catch (error) {
    await run.end().catch(() => undefined);
    throw error;
  }
}
