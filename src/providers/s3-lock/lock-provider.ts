import { DynamoDBClient } from '@aws-sdk/client-dynamodb';
import { S3Client } from '@aws-sdk/client-s3';
import { type Handle, type Minted, type MintRequest, ProviderError } from '../../leases/ports/provider.ts';
import { allFinished } from '../../leases/replica/waiting.ts';
import { AWS_CALL_MS, clientOptionsOf } from '../aws.ts';
import { afterUndoing, findingsOf } from '../failures.ts';
import { acceptNoParams } from '../params.ts';
import { type Finding, NO_RENEWAL, type ProviderContext, type RunningProvider } from '../provider-type.ts';
import { ANY_CLAIM } from '../settings.ts';
import { giveBack, isOurs, lockIdOf, lockInfoOf, type LockPlace, MAX_CALLS_A_PLACE, take } from './lock.ts';
import { lockFile, lockItem } from './places.ts';
import type { LockRole, LockSettings } from './settings.ts';

type With = LockRole['with'];

const MAX_CONFIRM_INTERVAL_MS = 10_000;

/** It says where the lock is, so that one is released even after its role has changed or gone. */
function handleOf({ bucket, key, use_lockfile = true, dynamodb_table = '' }: With, leaseId: string): Handle {
  return { lock_id: lockIdOf(leaseId), bucket, key, use_lockfile: String(use_lockfile), dynamodb_table };
}

function whereOf({ bucket = '', key = '', use_lockfile, dynamodb_table }: Handle): With {
  return { bucket, key, use_lockfile: use_lockfile === 'true', dynamodb_table };
}

export function createLockProvider(settings: LockSettings, context: ProviderContext): RunningProvider<With> {
  const options = clientOptionsOf(settings, context);
  const s3 = new S3Client({ ...options, forcePathStyle: settings.endpoint !== undefined });
  const dynamo = new DynamoDBClient({
    ...options,
    endpoint: settings.dynamodb_endpoint ?? settings.endpoint,
  });
  /** The lock that was last asked for, to probe with: the broker may be allowed nothing but its roles' locks. */
  let lastAsked: With | undefined;

  /** In the order in which Terraform takes them. */
  function placesOf(where: With): LockPlace[] {
    const { bucket, key, use_lockfile = true, dynamodb_table: table } = where;
    return [
      ...(use_lockfile ? [lockFile(s3, where)] : []),
      ...(table ? [lockItem(dynamo, table, `${bucket}/${key}`)] : []),
    ];
  }

  async function mint(where: With, { leaseId, run }: MintRequest): Promise<Minted> {
    const info = lockInfoOf(leaseId, run, `${where.bucket}/${where.key}`, context.clock.now());
    const places = placesOf(where);
    lastAsked = where;
    for (const [position, place] of places.entries()) {
      await take(place, info).catch(async (error: unknown) => {
        const mayBeTaken = error instanceof ProviderError && error.unanswered ? position + 1 : position;
        throw await afterUndoing(error, () =>
          allFinished(places.slice(0, mayBeTaken).map((taken) => giveBack(taken, info.ID))),
        );
      });
    }
    return {
      data: { lock_id: info.ID, lock_path: info.Path },
      handle: handleOf(where, leaseId),
      providerId: info.ID,
      expiry: null,
      renewable: false,
      revocable: true,
      guarded: false,
      lock: { checkEveryMs: Math.min(Math.ceil(run.heartbeatTimeoutMs / 3), MAX_CONFIRM_INTERVAL_MS) },
    };
  }

  const readAll = (where: With): Promise<void> => allFinished(placesOf(where).map((place) => place.read()));

  async function checkRole({ name, with: where }: LockRole): Promise<Finding[]> {
    if (JSON.stringify(where).includes(ANY_CLAIM))
      return [
        {
          level: 'warning',
          message: `The role "${name}" takes its state from a claim, so it is not checked.`,
        },
      ];
    await readAll(where);
    return [
      {
        level: 'ok',
        message: `The lock of the role "${name}" can be read. Whether it can be taken shows at its first open.`,
      },
    ];
  }

  return {
    ...NO_RENEWAL,
    revoke: (handle) =>
      allFinished(placesOf(whereOf(handle)).map((place) => giveBack(place, handle.lock_id ?? ''))),
    async isLockHeld(handle) {
      const verdicts = await Promise.all(
        placesOf(whereOf(handle)).map((place) => isOurs(place, handle.lock_id ?? '')),
      );
      return verdicts.every(Boolean);
    },
    source: (role) => ({
      mount: role.with.bucket,
      mintTimeoutMs: placesOf(role.with).length * MAX_CALLS_A_PLACE * AWS_CALL_MS,
      acceptParams: acceptNoParams,
      foreseeHandle: (leaseId) => handleOf(role.with, leaseId),
      mint: (request) => mint(role.with, request),
    }),
    async check(roles) {
      const findings: Finding[] = [];
      for (const role of roles)
        findings.push(...(await findingsOf(`The role "${role.name}": `, checkRole(role))));
      return findings;
    },
    async probe() {
      // A refusal is about that one state, which a caller's claim may have named.
      if (lastAsked)
        await readAll(lastAsked).catch(
          (error: ProviderError) => error.failure !== 'unavailable' || Promise.reject(error),
        );
      return undefined;
    },
    async stop() {
      s3.destroy();
      dynamo.destroy();
    },
  };
}
