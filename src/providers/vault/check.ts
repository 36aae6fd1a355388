import { causeOf } from '../../leases/ports/errors.ts';
import type { CredentialOperations } from '../../leases/ports/provider.ts';
import type { Finding } from '../provider-type.ts';
import { brokerRules, capabilityOf } from './access.ts';
import type { VaultReply } from './client.ts';
import { VaultRefusal } from './errors.ts';
import { createGuardToken, SETUP_REMEDY } from './guards.ts';
import type { Session } from './session.ts';
import {
  mintsTokens,
  mountOf,
  pathOf,
  policyPathOf,
  type VaultRole,
  type VaultSettings,
} from './settings.ts';

export interface Subject {
  readonly session: Session;
  readonly keeper: CredentialOperations;
  readonly settings: VaultSettings;
  readonly roles: readonly VaultRole[];
  readonly maxRunMs: number;
}

const ok = (message: string): Finding => ({ level: 'ok', message });
const wrong = (message: string): Finding => ({ level: 'error', message: `${message} ${SETUP_REMEDY}` });

function grants(reply: VaultReply, path: string, capability: string): boolean {
  const held = reply.data?.[path];
  return Array.isArray(held) && (held.includes(capability) || held.includes('root'));
}

async function checkLogin({ session, settings }: Subject): Promise<Finding[]> {
  const { ttlMs, renewable } = await session.current();
  const findings = [ok(`Logged in by ${settings.auth.method}.`)];
  if (settings.auth.method === 'token' && 'env' in settings.auth.token && ttlMs !== null && !renewable) {
    findings.push({
      level: 'warning',
      message: `The token cannot be renewed and expires in ${ttlMs / 1000} s.`,
    });
  }
  return findings;
}

/** A policy's limit on `lease_id` shows in no list of capabilities. Revoking a lease that never was tries it. */
async function mayRevokeUnder({ keeper }: Subject, role: VaultRole): Promise<boolean> {
  try {
    await keeper.revoke({ lease_id: `${pathOf(role)}/sublet-check` });
    return true;
  } catch (error) {
    if (error instanceof VaultRefusal) return error.failure !== 'denied';
    throw error;
  }
}

async function checkBroker(subject: Subject): Promise<Finding[]> {
  const paths = brokerRules(subject.settings, subject.roles).map(({ path }) => path);
  const reply = await subject.session.call({ path: 'sys/capabilities-self', body: { paths } });
  const missing = paths.filter((path) => !grants(reply, path, 'update'));
  if (missing.length > 0) return [wrong(`The broker's policy lacks update on ${missing.join(', ')}.`)];
  const findings: Finding[] = [];
  for (const role of subject.roles.filter((candidate) => !mintsTokens(candidate))) {
    if (await mayRevokeUnder(subject, role)) continue;
    findings.push(
      wrong(`Role ${role.name}: the broker's policy does not let it revoke leases under ${mountOf(role)}/.`),
    );
  }
  return findings.length > 0 ? findings : [ok("The broker's policy is complete.")];
}

/** A lookup does not show the maximum that the token role sets. Asking for more does. */
async function checkGuardLife({ keeper, maxRunMs }: Subject, accessor: string): Promise<Finding[]> {
  const renewal = await keeper.renew({ handle: { accessor }, ttlMs: maxRunMs, expiresAt: Infinity });
  const grantedMs = renewal.outcome === 'renewed' ? renewal.ttlMs : 0;
  if (grantedMs >= maxRunMs) return [];
  return [
    wrong(
      `Vault grants a guard at most ${grantedMs / 1000} s, but runs.max_duration is ${maxRunMs / 1000} s.`,
    ),
  ];
}

async function checkGuardReach({ session, roles }: Subject, accessor: string): Promise<Finding[]> {
  if (roles.length === 0) return [];
  const reply = await session.call({
    path: 'sys/capabilities-accessor',
    body: { accessor, paths: roles.map(pathOf) },
  });
  return roles.map((role) =>
    grants(reply, pathOf(role), capabilityOf(role))
      ? ok(`Role ${role.name}: the guard's policy allows ${policyPathOf(role)}.`)
      : wrong(`Role ${role.name}: the guard's policy lacks ${capabilityOf(role)} on ${policyPathOf(role)}.`),
  );
}

async function checkGuard(subject: Subject): Promise<Finding[]> {
  const { session, keeper, settings } = subject;
  const { accessor } = await createGuardToken(session, keeper, settings, { sublet_check: 'true' });
  try {
    return [...(await checkGuardLife(subject, accessor)), ...(await checkGuardReach(subject, accessor))];
  } finally {
    await keeper.revoke({ accessor });
  }
}

/** Makes one guard and revokes it again. It mints nothing for any role. */
export async function checkVault(subject: Subject): Promise<Finding[]> {
  const findings: Finding[] = [];
  try {
    for (const check of [checkLogin, checkBroker, checkGuard]) findings.push(...(await check(subject)));
  } catch (error) {
    findings.push({ level: 'error', message: causeOf(error) });
  }
  return findings;
}
