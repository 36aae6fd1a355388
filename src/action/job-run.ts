import { rmSync } from 'node:fs';
import { callBroker } from '../client/broker-connection.ts';
import type { Receipt } from '../client/index.ts';
import { resolveSettings } from '../client/settings.ts';

/**
 * The details that are needed to end the CI job's run. The main step passes them to the heartbeat process and
 * the post step.
 */
export interface JobRun {
  readonly address: string;
  /** The run token. */
  readonly token: string;
  readonly caCertFile: string | undefined;
  /** The temporary folder that holds the secret files and the `sublet` command. */
  readonly folder: string;
}

/** Removes the secret files and ends the run. Safe to call more than once. */
export function endJobRun({ address, token, caCertFile, folder }: JobRun): Promise<Receipt> {
  rmSync(folder, { recursive: true, force: true });
  // An empty `caCertFile` keeps out any SUBLET_CACERT that a later step has set.
  const settings = resolveSettings({ address, caCertFile: caCertFile ?? '' });
  return callBroker(settings, { method: 'DELETE', path: '/v1/runs/self', token });
}
