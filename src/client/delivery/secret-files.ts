import type { ChildProcess } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { systemErrorCode, UsageError } from '../errors.ts';
import { startWatchdog } from '../processes.ts';
import type { Variables } from './lease-variables.ts';

/** Removes the folder `$0` when stdin ends, which happens if this process dies. */
const CLEANUP_SCRIPT = 'read -r _; exec rm -rf "$0"';

/**
 * Writes each content to a file that is named after its variable, and returns the paths by variable.
 * The folder must be one that only this user can enter.
 */
export function writeSecretFiles(folder: string, files: Variables): Variables {
  return Object.fromEntries(
    Object.entries(files).map(([variable, content]) => {
      const path = join(folder, variable);
      writeFileSync(path, content, { mode: 0o600, flag: 'wx' });
      return [variable, path];
    }),
  );
}

/** Secret files in a private temporary folder, which is removed even if this process is killed. */
export class TemporarySecretFiles {
  #folder: string | undefined;
  #watchdog: ChildProcess | undefined;

  /** Creates the folder and the files, and returns the paths by variable. */
  write(files: Variables): Variables {
    if (Object.keys(files).length === 0) return {};
    // XDG_RUNTIME_DIR is preferred because its files are kept in memory.
    const parent = resolve(process.env.XDG_RUNTIME_DIR || tmpdir());
    try {
      this.#folder = mkdtempSync(join(parent, 'sublet-'));
      this.#watchdog = startWatchdog(CLEANUP_SCRIPT, [this.#folder]);
      return writeSecretFiles(this.#folder, files);
    } catch (error) {
      throw new UsageError(`Cannot write the role's files under ${parent} (${systemErrorCode(error)}).`);
    }
  }

  remove(): void {
    if (this.#folder) rmSync(this.#folder, { recursive: true, force: true });
    this.#watchdog?.kill();
  }
}
