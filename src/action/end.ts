import { rmSync } from 'node:fs';
import type { Receipt } from '../client/index.ts';
import { resolveSettings } from '../client/settings.ts';
import { callOnce } from '../client/single-call.ts';

/** What the main step hands to the keeper and to the post step. */
export interface Handover {
  readonly address: string;
  readonly token: string;
  readonly caCertFile: string | undefined;
  /** Holds the role's files and the `sublet` command. */
  readonly folder: string;
}

/** Repeatable. */
export function endJobRun({ address, token, caCertFile, folder }: Handover): Promise<Receipt> {
  rmSync(folder, { recursive: true, force: true });
  return callOnce(resolveSettings({ address, caCertFile: caCertFile ?? '' }), {
    method: 'DELETE',
    path: '/v1/runs/self',
    token,
  });
}
