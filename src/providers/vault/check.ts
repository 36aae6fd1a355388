// `sublet check` for Vault: tests the broker's login, the broker's policy, and the guard's token role and policy.
import { causeOf } from '../../leases/ports/errors.ts';
import type { CredentialOperations } from '../../leases/ports/provider.ts';
import type { Finding } from '../provider-type.ts';
import { brokerRules, capabilityOf } from './access.ts';
import type { VaultReply } from './client.ts';
import { SETUP_REMEDY, VaultApiError } from './errors.ts';
import { createGuardToken } from './guards.ts';
import type { VaultSession } from './session.ts';
import {
  mintsTokens,
  mountOf,
  pathOf,
  policyPathOf,
  type VaultRole,
  type VaultSettings,
} from './settings.ts';

/** The provider to check, with the roles that use it. */
export interface CheckTarget {
  readonly session: VaultSession;
  readonly credentials: CredentialOperations;
  readonly settings: VaultSettings;
  readonly roles: readonly VaultRole[];
  readonly maxRunMs: number;
}

const ok = (message: string): Finding => ({ level: 'ok', message });
const setupError = (message: string): Finding => ({ level: 'error', message: `${message} ${SETUP_REMEDY}` });

/** Reads a reply from one of Vault's `sys/capabilities` endpoints. */
function hasCapability(reply: VaultReply, path: string, capability: string): boolean {
  const capabilities = reply.data?.[path];
  return Array.isArray(capabilities) && (capabilities.includes(capability) || capabilities.includes('root'));
}

async function checkLogin({ session, settings: { auth } }: CheckTarget): Promise<Finding[]> {
  const { ttlMs, renewable } = await session.ensureLogin();
  const findings = [ok(`Logged in with the ${auth.method} method.`)];
  // A token in a file can be rotated while the broker runs, but a token in the environment cannot.
  const isFixedToken = auth.method === 'token' && 'env' in auth.token;
  if (isFixedToken && ttlMs !== null && !renewable) {
    findings.push({
      level: 'warning',
      message: `The broker's token cannot be renewed, and expires in ${ttlMs / 1000} s.`,
    });
  }
  return findings;
}

/** Capabilities do not show a policy's limit on `lease_id`, so this tries to revoke a lease that does not exist. */
async function canRevokeLeasesOf(credentials: CredentialOperations, role: VaultRole): Promise<boolean> {
  try {
    await credentials.revoke({ lease_id: `${pathOf(role)}/sublet-check` });
    return true;
  } catch (error) {
    if (error instanceof VaultApiError) return error.failure !== 'denied';
    throw error;
  }
}

async function checkBrokerPolicy({ session, credentials, settings, roles }: CheckTarget): Promise<Finding[]> {
  const paths = brokerRules(settings, roles).map(({ path }) => path);
  const reply = await session.call({ path: 'sys/capabilities-self', body: { paths } });
  const missing = paths.filter((path) => !hasCapability(reply, path, 'update'));
  if (missing.length > 0) return [setupError(`The broker's policy lacks update on ${missing.join(', ')}.`)];
  const findings: Finding[] = [];
  for (const role of roles) {
    if (mintsTokens(role) || (await canRevokeLeasesOf(credentials, role))) continue;
    findings.push(
      setupError(
        `Role ${role.name}: the broker's policy does not let it revoke leases under ${mountOf(role)}/.`,
      ),
    );
  }
  return findings.length > 0 ? findings : [ok("The broker's policy is complete.")];
}

/** A lookup does not show the token role's maximum TTL, so this asks for a renewal as long as the longest run. */
async function checkGuardMaxTtl(
  { credentials, maxRunMs }: CheckTarget,
  accessor: string,
): Promise<Finding[]> {
  const renewal = await credentials.renew({ handle: { accessor }, ttlMs: maxRunMs, expiresAt: Infinity });
  const grantedMs = renewal.outcome === 'renewed' ? renewal.ttlMs : 0;
  if (grantedMs >= maxRunMs) return [];
  return [
    setupError(
      `Vault grants a guard at most ${grantedMs / 1000} s, but runs.max_duration is ${maxRunMs / 1000} s.`,
    ),
  ];
}

async function checkGuardPolicy({ session, roles }: CheckTarget, accessor: string): Promise<Finding[]> {
  if (roles.length === 0) return [];
  const reply = await session.call({
    path: 'sys/capabilities-accessor',
    body: { accessor, paths: roles.map(pathOf) },
  });
  return roles.map((role) =>
    hasCapability(reply, pathOf(role), capabilityOf(role))
      ? ok(`Role ${role.name}: the guard's policy allows ${policyPathOf(role)}.`)
      : setupError(
          `Role ${role.name}: the guard's policy lacks ${capabilityOf(role)} on ${policyPathOf(role)}.`,
        ),
  );
}

async function checkGuard(target: CheckTarget): Promise<Finding[]> {
  const { session, credentials, settings } = target;
  const { accessor } = await createGuardToken(session, credentials, settings, { sublet_check: 'true' });
  try {
    return [...(await checkGuardMaxTtl(target, accessor)), ...(await checkGuardPolicy(target, accessor))];
  } finally {
    await credentials.revoke({ accessor });
  }
}

/** Creates one guard and revokes it again. Mints nothing for any role. Stops at the first step that rejects. */
export async function checkVault(target: CheckTarget): Promise<Finding[]> {
  const findings: Finding[] = [];
  try {
    for (const check of [checkLogin, checkBrokerPolicy, checkGuard]) findings.push(...(await check(target)));
  } catch (error) {
    findings.push({ level: 'error', message: causeOf(error) });
  }
  return findings;
}
