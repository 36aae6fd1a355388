import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { UsageError } from '../output.ts';

/** Writes a file whole or not at all, since a Terraform may be reading or running it. */
export function replaceFile(
  path: string,
  content: Uint8Array | string,
  mode: number,
  draftFolder = dirname(path),
): void {
  const draft = join(draftFolder, `.sublet-${process.pid}`);
  try {
    mkdirSync(dirname(path), { recursive: true });
    try {
      writeFileSync(draft, content, { mode });
      renameSync(draft, path);
    } finally {
      rmSync(draft, { force: true });
    }
  } catch (error) {
    throw new UsageError(`Cannot write ${path} (${(error as NodeJS.ErrnoException).code}).`);
  }
}
