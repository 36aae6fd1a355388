import { mkdirSync, renameSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { systemErrorCode, UsageError } from './errors.ts';

/** Writes a temporary file and renames it, because Terraform may be reading or running the file at `path`. */
export function writeFileAtomically(
  path: string,
  content: Uint8Array | string,
  mode: number,
  temporaryFolder = dirname(path),
): void {
  const temporaryPath = join(temporaryFolder, `.sublet-${process.pid}`);
  try {
    mkdirSync(dirname(path), { recursive: true });
    try {
      writeFileSync(temporaryPath, content, { mode });
      renameSync(temporaryPath, path);
    } finally {
      rmSync(temporaryPath, { force: true });
    }
  } catch (error) {
    throw new UsageError(`Cannot write ${path} (${systemErrorCode(error)}).`);
  }
}
