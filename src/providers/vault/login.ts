import { readProviderSecret } from '../failures.ts';
import type { ProviderContext } from '../provider-type.ts';
import { POD_TOKEN, trimSlash } from '../settings.ts';
import { authOf, type VaultClient } from './client.ts';
import type { VaultAuth } from './settings.ts';

export interface Login {
  readonly token: string;
  /** Null if it never expires. */
  readonly ttlMs: number | null;
  readonly renewable: boolean;
}

async function adoptToken(client: VaultClient, token: string): Promise<Login> {
  const { data } = await client.call(token, { method: 'GET', path: 'auth/token/lookup-self' });
  const expires = typeof data?.expire_time === 'string' && typeof data.ttl === 'number';
  return { token, ttlMs: expires ? Number(data.ttl) * 1000 : null, renewable: data?.renewable === true };
}

async function exchange(
  client: VaultClient,
  mount: string,
  body: Record<string, string>,
  secret: string,
): Promise<Login> {
  const auth = authOf(
    await client.call(null, { path: `auth/${trimSlash(mount)}/login`, body, secrets: [secret] }),
  );
  return { token: auth.client_token, ttlMs: auth.lease_duration * 1000 || null, renewable: auth.renewable };
}

/** Reads its secret anew each time, because agents and the kubelet rotate these files. */
export function logIn(client: VaultClient, auth: VaultAuth, context: ProviderContext): Promise<Login> {
  switch (auth.method) {
    case 'token':
      return adoptToken(client, readProviderSecret(context, auth.token));
    case 'approle': {
      const roleId =
        typeof auth.role_id === 'string' ? auth.role_id : readProviderSecret(context, auth.role_id);
      const secretId = readProviderSecret(context, auth.secret_id);
      return exchange(client, auth.mount ?? 'approle', { role_id: roleId, secret_id: secretId }, secretId);
    }
    case 'kubernetes': {
      const jwt = readProviderSecret(context, auth.token ?? POD_TOKEN);
      return exchange(client, auth.mount ?? 'kubernetes', { role: auth.role, jwt }, jwt);
    }
  }
}
