// Decides where the broker's configuration is read: in the broker's own process, or in the config reader.
import { statSync } from 'node:fs';
import { readConfigDocument } from '../config/document.ts';
import { checkConfig, loadConfig } from '../config/load.ts';
import { resolveConfig, type ResolvedConfig } from '../config/resolve.ts';
import { fromPlainConfig } from '../config/transfer.ts';
import { valueAt } from '../util/json.ts';
import { readInChildProcess } from './reader-process.ts';
import type { LoadConfig } from './reload.ts';

/** Up to this size, a file leaves little garbage behind, and is read sooner than a process starts. */
const SMALL_FILE_BYTES = 256 * 1024;

/** The paths that name one of this process's descriptors, which a child does not have. */
const DESCRIPTOR_PATH = /^\/(dev|proc\/self)\/fd\//;

/** Loads the file in the config reader, so that the event loop stays free for heartbeats. */
export function createConfigLoader(path: string, version: string, args: readonly string[]): LoadConfig {
  return async (runningTypes, signal) => {
    const plain = await readInChildProcess({ path, version, runningTypes }, { args, signal });
    return fromPlainConfig(path, plain, process.env);
  };
}

/** Undefined for anything but an ordinary file that a child process can open too. */
function sizeOfFile(path: string): number | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() && !DESCRIPTOR_PATH.test(path) ? stats.size : undefined;
  } catch {
    // Reading the file reports the cause.
    return undefined;
  }
}

/**
 * A configuration that may be large goes through `load`, so that the broker does not keep the memory that the
 * parser needed. A pipe can be read only once, so it is always read here.
 */
export async function loadAtStart(path: string, load: LoadConfig): Promise<ResolvedConfig> {
  const size = sizeOfFile(path);
  if (size === undefined) return resolveConfig(loadConfig(path), process.env);
  if (size > SMALL_FILE_BYTES) return load(new Map());
  const main = readConfigDocument(path);
  return valueAt(main.value, 'include') ? load(new Map()) : resolveConfig(checkConfig(main), process.env);
}
