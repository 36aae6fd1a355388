import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { S3Client } from '@aws-sdk/client-s3';
import { type Handle, type Minted, type MintRequest, ProviderError } from '../../leases/ports/provider.ts';
import { allFinished } from '../../leases/replica/waiting.ts';
import { AWS_TIMEOUT_MS, clientOptionsOf } from '../aws.ts';
import { findingsOrError, rollBackAndThrow } from '../failures.ts';
import { acceptNoParams } from '../params.ts';
import { type Finding, NO_RENEWAL, type ProviderContext, type RunningProvider } from '../provider-type.ts';
import { ANY_CLAIM } from '../settings.ts';
import type { LockRole, LockSettings, LockWith } from './settings.ts';
import {
  acquireLock,
  dynamoLockStorage,
  holdsLock,
  lockIdOf,
  lockInfoOf,
  type LockStorage,
  MAX_CALLS_PER_STORAGE,
  releaseLock,
  s3LockStorage,
} from './terraform-lock.ts';

/** The longest time between two checks that a lease still holds its lock. */
const MAX_CHECK_INTERVAL_MS = 10_000;

/** The handle says where the lock is stored, so that the lock can be released after its role is changed or removed. */
function handleOf(
  { bucket, key, use_lockfile = true, dynamodb_table = '' }: LockWith,
  leaseId: string,
): Handle {
  return { lock_id: lockIdOf(leaseId), bucket, key, use_lockfile: String(use_lockfile), dynamodb_table };
}

function parseHandle(handle: Handle): { lockId: string; location: LockWith } {
  const { lock_id: lockId = '', bucket = '', key = '', use_lockfile, dynamodb_table } = handle;
  return { lockId, location: { bucket, key, use_lockfile: use_lockfile === 'true', dynamodb_table } };
}

function statePathOf({ bucket, key }: LockWith): string {
  return `${bucket}/${key}`;
}

/** Leases the lock of a Terraform state in S3. A mint acquires the lock, and a revocation releases it. */
export function createLockProvider(
  settings: LockSettings,
  context: ProviderContext,
): RunningProvider<LockWith> {
  const options = clientOptionsOf(settings, context);
  const s3 = new S3Client({ ...options, forcePathStyle: settings.endpoint !== undefined });
  const dynamo = new DynamoDBClient({
    ...options,
    endpoint: settings.dynamodb_endpoint ?? settings.endpoint,
  });
  /** The probe reads this lock, because the broker's IAM policy may allow nothing but the roles' locks. */
  let lastRequestedLocation: LockWith | undefined;

  /** Returns the storages in the order in which Terraform locks them. */
  function storagesOf(location: LockWith): LockStorage[] {
    const { use_lockfile = true, dynamodb_table: table } = location;
    return [
      ...(use_lockfile ? [s3LockStorage(s3, location)] : []),
      ...(table ? [dynamoLockStorage(dynamo, table, statePathOf(location))] : []),
    ];
  }

  function releaseAll(storages: readonly LockStorage[], lockId: string): Promise<void> {
    return allFinished(storages.map((storage) => releaseLock(storage, lockId)));
  }

  function readAll(location: LockWith): Promise<void> {
    return allFinished(storagesOf(location).map((storage) => storage.read()));
  }

  async function mint(location: LockWith, { leaseId, run }: MintRequest): Promise<Minted> {
    const info = lockInfoOf(leaseId, run, statePathOf(location), context.clock.now());
    const storages = storagesOf(location);
    lastRequestedLocation = location;
    for (const [position, storage] of storages.entries()) {
      await acquireLock(storage, info).catch((error: unknown) => {
        // A call that got no answer may have acquired the lock in this storage too.
        const isUnanswered = error instanceof ProviderError && error.unanswered;
        const toRelease = storages.slice(0, isUnanswered ? position + 1 : position);
        return rollBackAndThrow(error, () => releaseAll(toRelease, info.ID));
      });
    }
    return {
      data: { lock_id: info.ID, lock_path: info.Path },
      handle: handleOf(location, leaseId),
      providerId: info.ID,
      expiry: null,
      renewable: false,
      revocable: true,
      guarded: false,
      lock: { checkEveryMs: Math.min(Math.ceil(run.heartbeatTimeoutMs / 3), MAX_CHECK_INTERVAL_MS) },
    };
  }

  async function checkRole({ name, with: location }: LockRole): Promise<Finding[]> {
    if (JSON.stringify(location).includes(ANY_CLAIM)) {
      const message = `The role "${name}" is not checked, because the location of its state depends on a claim.`;
      return [{ level: 'warning', message }];
    }
    await readAll(location);
    const message = `The broker can read the lock of the role "${name}". Only an open tests the access to write it.`;
    return [{ level: 'ok', message }];
  }

  return {
    ...NO_RENEWAL,
    revoke(handle) {
      const { lockId, location } = parseHandle(handle);
      return releaseAll(storagesOf(location), lockId);
    },
    async isLockHeld(handle) {
      const { lockId, location } = parseHandle(handle);
      const isHeldByStorage = await Promise.all(
        storagesOf(location).map((storage) => holdsLock(storage, lockId)),
      );
      return isHeldByStorage.every(Boolean);
    },
    source: (role) => ({
      target: role.with.bucket,
      mintTimeoutMs: storagesOf(role.with).length * MAX_CALLS_PER_STORAGE * AWS_TIMEOUT_MS,
      acceptParams: acceptNoParams,
      foreseeHandle: (leaseId) => handleOf(role.with, leaseId),
      mint: (request) => mint(role.with, request),
    }),
    async check(roles) {
      const findings: Finding[] = [];
      for (const role of roles)
        findings.push(...(await findingsOrError(checkRole(role), `The role "${role.name}": `)));
      return findings;
    },
    async probe() {
      if (!lastRequestedLocation) return undefined;
      await readAll(lastRequestedLocation).catch((error: ProviderError) => {
        // Any other failure concerns only this state, which a caller's claim may have named, and not the provider.
        if (error.failure === 'unavailable') throw error;
      });
      return undefined;
    },
    async stop() {
      s3.destroy();
      dynamo.destroy();
    },
  };
}
