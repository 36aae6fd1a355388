import type { ProviderType } from './provider-type.ts';
import { tokenProviderType } from './token/type.ts';
import { vaultProviderType } from './vault/type.ts';

/** Every provider type, by the name that a configuration's `type` gives. */
export const CATALOG: Readonly<Record<string, ProviderType>> = {
  token: tokenProviderType,
  vault: vaultProviderType,
};

/** Providers that a role can name without declaring them. */
export const BUILT_IN = { token: { type: 'token' } } as const;
