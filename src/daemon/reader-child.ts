// The config reader's side of reader-protocol.ts.
import { once } from 'node:events';
import { ConfigError } from '../config/document.ts';
import { loadConfig } from '../config/load.ts';
import { requireSameProviderTypes } from '../config/reload-rules.ts';
import { type PlainConfig, toPlainConfig } from '../config/transfer.ts';
import { causeOf } from '../leases/ports/errors.ts';
import { batchesOf } from '../util/batches.ts';
import type { ReadReply, ReadRequest } from './reader-protocol.ts';

/** The broker decodes a message without a pause, so the roles are sent in many. */
const ROLES_PER_MESSAGE = 200;

function send(reply: ReadReply): Promise<void> {
  return new Promise((resolve, reject) => {
    process.send?.(reply, (error: Error | null) => (error ? reject(error) : resolve()));
  });
}

function read({ path, version, runningTypes }: ReadRequest, ownVersion: string): PlainConfig {
  if (version !== ownVersion)
    throw new ConfigError(
      `${path}: Sublet ${ownVersion} has been installed over ${version}. Restart the broker`,
    );
  const config = loadConfig(path);
  const plain = toPlainConfig(config, process.env);
  requireSameProviderTypes(config, runningTypes);
  return plain;
}

/** Answers the one request of the broker that started this process. */
export async function answerReadRequest(ownVersion: string): Promise<void> {
  if (!process.send) throw new Error('Only the broker runs this command. To check a file, use sublet check.');
  const [request] = (await once(process, 'message')) as [ReadRequest];
  try {
    const { roles, ...rest } = read(request, ownVersion);
    for (const batch of batchesOf(roles, ROLES_PER_MESSAGE)) await send({ type: 'roles', roles: batch });
    await send({ type: 'checked', ...rest });
  } catch (error) {
    await send({ type: 'refused', message: error instanceof ConfigError ? error.message : causeOf(error) });
  }
}
