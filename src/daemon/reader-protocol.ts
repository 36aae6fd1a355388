// The messages between the broker and its config reader: a child process that reads and checks the configuration.
import type { ProviderTypes } from '../config/reload-rules.ts';
import type { NamedRole, PlainConfig } from '../config/transfer.ts';

export interface ReadRequest {
  readonly path: string;
  /** The broker's version. The reader has another if the package was upgraded under the running broker. */
  readonly version: string;
  readonly runningTypes: ProviderTypes;
}

/** Any number of `roles` replies and then `checked`, or else only `refused`. */
export type ReadReply =
  | { readonly type: 'roles'; readonly roles: readonly NamedRole[] }
  | ({ readonly type: 'checked' } & Omit<PlainConfig, 'roles'>)
  | { readonly type: 'refused'; readonly message: string };
