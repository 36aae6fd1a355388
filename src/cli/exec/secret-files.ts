import { spawn } from 'node:child_process';
import { mkdtempSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { UsageError } from '../output.ts';

type Texts = Readonly<Record<string, string>>;

/** Each file is named after its variable, in a folder that only this user can enter. Returns their paths. */
export function writeSecretFiles(folder: string, files: Texts): Texts {
  return Object.fromEntries(
    Object.entries(files).map(([variable, content]) => {
      const path = join(folder, variable);
      writeFileSync(path, content, { mode: 0o600, flag: 'wx' });
      return [variable, path];
    }),
  );
}

/** The files of a command's leases, for as long as the command runs. */
export class SecretFiles {
  #remove: (() => void) | undefined;

  /** Returns the paths. */
  write(files: Texts): Texts {
    if (Object.keys(files).length === 0) return {};
    // Where it is set, it is kept in memory.
    const parent = resolve(process.env.XDG_RUNTIME_DIR || tmpdir());
    try {
      const folder = mkdtempSync(join(parent, 'sublet-'));
      // Outlives a SIGKILL of this process and of its group, and learns of it when its input ends.
      const janitor = spawn('/bin/sh', ['-c', 'read -r _; exec rm -rf "$0"', folder], {
        detached: true,
        stdio: ['pipe', 'ignore', 'ignore'],
        env: { PATH: process.env.PATH },
      }).on('error', () => undefined);
      this.#remove = (): void => {
        rmSync(folder, { recursive: true, force: true });
        janitor.kill();
      };
      return writeSecretFiles(folder, files);
    } catch (error) {
      throw new UsageError(
        `Cannot write the role's files under ${parent} (${(error as NodeJS.ErrnoException).code}).`,
      );
    }
  }

  remove(): void {
    this.#remove?.();
  }
}
