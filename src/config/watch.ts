import { readdir, stat } from 'node:fs/promises';
import { dirname, join, resolve } from 'node:path';
import type { Config } from './load.ts';

const POLL_MS = 1_000;

/** The file, the included ones, and those that hold the identities' secrets. */
async function filesOf({ document, file }: Config): Promise<string[]> {
  const beside = (path: string): string => resolve(dirname(document.file), path);
  const secrets = Object.values(file.identities)
    .flatMap((identity) => (identity.type === 'static' ? [identity.token] : (identity.webhook_secrets ?? [])))
    .flatMap((secret) => ('file' in secret ? beside(secret.file) : []));
  const included = [file.include ?? []].flat().map(async (folder) => {
    const names = await readdir(beside(folder)).catch(() => []);
    return names.filter((name) => !name.startsWith('.')).map((name) => join(beside(folder), name));
  });
  return [document.file, ...secrets, ...(await Promise.all(included)).flat()];
}

/** Differs whenever one of the files has changed. `stat` follows the links that Kubernetes swaps. */
export async function fingerprintOf(config: Config): Promise<string> {
  const describe = (path: string): Promise<string> =>
    stat(path).then(
      ({ ino, size, ctimeMs }) => `${path} ${ino} ${size} ${ctimeMs}`,
      () => `${path} missing`,
    );
  return (await Promise.all((await filesOf(config)).map(describe))).join('\n');
}

/**
 * Calls back once the files have changed and then stayed as they are for a second, so that none is read while it is
 * written. It polls, since file events miss swapped links and network mounts. The returned function stops it.
 */
export function watchConfig(current: () => Config, seen: string, onChange: () => Promise<void>): () => void {
  let last = seen;
  let timer: NodeJS.Timeout | undefined;

  async function poll(): Promise<void> {
    const fingerprint = await fingerprintOf(current());
    if (timer && fingerprint === last && fingerprint !== seen) {
      seen = fingerprint;
      await onChange();
    }
    last = fingerprint;
    timer &&= setTimeout(() => void poll(), POLL_MS);
  }

  timer = setTimeout(() => void poll(), POLL_MS);
  return () => {
    clearTimeout(timer);
    timer = undefined;
  };
}
