import { ProviderError, type CredentialSource } from '../../leases/ports/provider.ts';
import { acceptByRules } from '../params.ts';
import type { ProviderContext, RunningProvider } from '../provider-type.ts';
import { durationMs } from '../../util/duration.ts';
import { checkVault } from './check.ts';
import { classify } from './classify.ts';
import { createVaultClient, type VaultClient } from './client.ts';
import { VaultRefusal } from './errors.ts';
import { createGuardKeeper, SETUP_REMEDY } from './guards.ts';
import { createKeeper } from './keeper.ts';
import { Session } from './session.ts';
import { methodOf, mountOf, pathOf, timeoutsOf, type VaultRole, type VaultSettings } from './settings.ts';

/** A shorter param is no secret, and blanking it would garble Vault's message. */
const MIN_SECRET_PARAM_LENGTH = 64;

function explainRefusal(error: unknown, path: string, hasParams: boolean): unknown {
  if (!(error instanceof VaultRefusal)) return error;
  if (error.failure === 'denied') {
    return new ProviderError('denied', `Vault denies the guard access to ${path}. ${SETUP_REMEDY}`);
  }
  const failure = error.status === 400 && hasParams ? 'bad_params' : error.failure;
  return new ProviderError(failure, `Vault answered ${error.status} for ${path}: ${error.text}`, {
    unanswered: error.unanswered,
  });
}

function sourceOf(client: VaultClient, role: VaultRole, mintTimeoutMs: number): CredentialSource {
  const path = pathOf(role);
  return {
    mount: mountOf(role),
    mintTimeoutMs,
    acceptParams: (params) => acceptByRules(role.params, params),
    async mint({ params, guard }) {
      if (!guard) throw new RangeError('A Vault mint needs a guard');
      const reply = await client
        .call(guard.secret, {
          method: methodOf(role),
          path,
          body: { ...params, ...role.with.body },
          timeoutMs: mintTimeoutMs,
          secrets: Object.values(params)
            .map(String)
            .filter((value) => value.length >= MIN_SECRET_PARAM_LENGTH),
        })
        .catch((error: unknown) => {
          throw explainRefusal(error, path, Object.keys(params).length > 0);
        });
      const minted = classify(reply, { path, revocable: role.with.revocable, guard });
      return role.with.settle ? { ...minted, settleMs: durationMs(role.with.settle) } : minted;
    },
  };
}

export function createVaultProvider(
  settings: VaultSettings,
  context: ProviderContext,
): RunningProvider<VaultRole['with']> {
  const { revokeMs, mintMs } = timeoutsOf(settings);
  const client = createVaultClient(
    settings,
    settings.ca_cert_file && context.readFile(settings.ca_cert_file),
  );
  const session = new Session(client, settings.auth, context);
  const keeper = createKeeper(session, revokeMs);
  return {
    ...keeper,
    guards: createGuardKeeper(session, keeper, settings),
    source: (role) => sourceOf(client, role, mintMs),
    check: (roles) => checkVault({ session, keeper, settings, roles, maxRunMs: context.maxRunMs }),
    async probe() {
      const { data } = await session.call({ method: 'GET', path: 'auth/token/lookup-self' });
      if (typeof data?.expire_time !== 'string') return { expiresAt: Infinity, ttlMs: Infinity };
      return {
        expiresAt: context.clock.now() + Number(data.ttl) * 1000,
        ttlMs: Number(data.creation_ttl) * 1000,
      };
    },
    start: () => session.start(),
    async stop() {
      session.stop();
      await client.close();
    },
  };
}
