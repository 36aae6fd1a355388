import createNodeVault from 'node-vault';
import { type Static, Type } from 'typebox';
import { Compile } from 'typebox/compile';
import { ProviderError } from '../../leases/ports/provider.ts';
import { trimSlash } from '../settings.ts';
import { timeoutsOf, type VaultSettings } from './settings.ts';
import { createTransport, type TransportRequest } from './transport.ts';

const Auth = Type.Object({
  client_token: Type.String(),
  accessor: Type.String(),
  policies: Type.Union([Type.Array(Type.String()), Type.Null()]),
  lease_duration: Type.Number(),
  renewable: Type.Boolean(),
  orphan: Type.Optional(Type.Boolean()),
});
export type VaultAuthReply = Static<typeof Auth>;

const Reply = Type.Object({
  lease_id: Type.Optional(Type.String()),
  lease_duration: Type.Optional(Type.Number()),
  renewable: Type.Optional(Type.Boolean()),
  mount_type: Type.Optional(Type.String()),
  data: Type.Optional(Type.Union([Type.Record(Type.String(), Type.Unknown()), Type.Null()])),
  auth: Type.Optional(Type.Union([Auth, Type.Null()])),
});
export type VaultReply = Static<typeof Reply>;
const replyShape = Compile(Reply);

export interface VaultCall {
  readonly method?: 'GET' | 'POST';
  /** Made of checked segments only. */
  readonly path: string;
  /** Sent as the query of a GET. */
  readonly body?: Readonly<Record<string, unknown>>;
  readonly timeoutMs?: number;
  /** Values in the body that must not come back in an error message. */
  readonly secrets?: readonly string[];
}

export interface VaultClient {
  /** The token is null for a login. */
  call(token: string | null, call: VaultCall): Promise<VaultReply>;
  close(): Promise<void>;
}

export function authOf(reply: VaultReply): VaultAuthReply {
  if (reply.auth) return reply.auth;
  throw new ProviderError('refused', "Vault's reply holds no token.");
}

function queryOf(body: Readonly<Record<string, unknown>>): string {
  const query = new URLSearchParams(
    Object.entries(body).map(([name, value]): [string, string] => [name, String(value)]),
  );
  return query.size > 0 ? `?${query.toString()}` : '';
}

/** Uses only node-vault's `request`: its helpers drop `sync`, and overwrite the client's token. */
export function createVaultClient(settings: VaultSettings, ca: string | undefined): VaultClient {
  const { requestMs } = timeoutsOf(settings);
  const transport = createTransport(ca, requestMs);
  const nodeVault = createNodeVault({
    endpoint: settings.address,
    'request-promise': { defaults: () => transport.send },
    // Its own logger prints request bodies whenever DEBUG is set.
    debug: () => undefined,
  });
  // It has just filled these from VAULT_TOKEN, VAULT_PREFIX and VAULT_NAMESPACE.
  Object.assign(nodeVault, { token: '', pathPrefix: '', namespace: trimSlash(settings.namespace ?? '') });

  return {
    async call(token, { method = 'POST', path, body = {}, timeoutMs = requestMs, secrets = [] }) {
      const options: Omit<TransportRequest, 'uri'> & { path: string } = {
        path: `/${path}${method === 'GET' ? queryOf(body) : ''}`,
        method,
        headers:
          token === null
            ? { 'X-Vault-Request': 'true' }
            : { 'X-Vault-Request': 'true', 'X-Vault-Token': token },
        json: method === 'GET' ? undefined : body,
        timeoutMs,
        secrets: [token ?? '', ...secrets],
      };
      const reply: unknown = await nodeVault.request(options);
      if (replyShape.Check(reply)) return reply;
      throw new ProviderError('refused', "Vault's reply is not of a form that Sublet knows.");
    },
    close: () => transport.close(),
  };
}
