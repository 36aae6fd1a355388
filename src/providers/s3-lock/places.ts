import {
  DeleteItemCommand,
  type DynamoDBClient,
  GetItemCommand,
  PutItemCommand,
} from '@aws-sdk/client-dynamodb';
import { DeleteObjectCommand, GetObjectCommand, PutObjectCommand, type S3Client } from '@aws-sdk/client-s3';
import { ProviderError } from '../../leases/ports/provider.ts';
import { callAws, isRefusal } from '../aws.ts';
import type { LockPlace } from './lock.ts';
import type { LockRole } from './settings.ts';

const MAX_LOCK_BYTES = 64 * 1024;
const LOST_A_RACE = ['PreconditionFailed', 'ConditionalRequestConflict', 'ConditionalCheckFailedException'];

/** False where the write's condition does not hold. */
function wasApplied(write: Promise<unknown>, ...moreCodes: string[]): Promise<boolean> {
  return write.then(
    () => true,
    (error: unknown) => (isRefusal(error, ...LOST_A_RACE, ...moreCodes) ? false : Promise.reject(error)),
  );
}

export function lockFile(
  client: S3Client,
  { bucket, key, encrypt, kms_key_id }: LockRole['with'],
): LockPlace {
  const object = { Bucket: bucket, Key: `${key}.tflock` };
  return {
    create(text) {
      const command = new PutObjectCommand({
        ...object,
        Body: text,
        ContentType: 'application/json',
        IfNoneMatch: '*',
        ServerSideEncryption: kms_key_id ? 'aws:kms' : encrypt ? 'AES256' : undefined,
        SSEKMSKeyId: kms_key_id,
      });
      return wasApplied(callAws('S3', (options) => client.send(command, options)));
    },

    read: () =>
      callAws('S3', async (options) => {
        const { Body, ETag, ContentLength = 0 } = await client.send(new GetObjectCommand(object), options);
        if (!Body || !ETag)
          throw new ProviderError('unavailable', "The provider's endpoint answered, but not as S3 does.");
        if (ContentLength <= MAX_LOCK_BYTES) return { text: await Body.transformToString(), version: ETag };
        await Body.transformToWebStream().cancel();
        return { text: '', version: ETag };
      }).catch((error: unknown) => (isRefusal(error, 'NoSuchKey') ? undefined : Promise.reject(error))),

    remove: ({ version }) =>
      wasApplied(
        callAws('S3', (options) =>
          client.send(new DeleteObjectCommand({ ...object, IfMatch: version }), options),
        ),
        'NoSuchKey',
      ),
  };
}

export function lockItem(client: DynamoDBClient, TableName: string, path: string): LockPlace {
  const Key = { LockID: { S: path } };
  return {
    create(text) {
      const Item = { ...Key, Info: { S: text } };
      const command = new PutItemCommand({
        TableName,
        Item,
        ConditionExpression: 'attribute_not_exists(LockID)',
      });
      return wasApplied(callAws('DynamoDB', (options) => client.send(command, options)));
    },

    async read() {
      const command = new GetItemCommand({ TableName, Key, ConsistentRead: true });
      const { Item } = await callAws('DynamoDB', (options) => client.send(command, options));
      const text = Item?.Info?.S ?? '';
      return Item && { text, version: text };
    },

    remove({ version }) {
      const unchanged = {
        ConditionExpression: 'Info = :info',
        ExpressionAttributeValues: { ':info': { S: version } },
      };
      return wasApplied(
        callAws('DynamoDB', (options) =>
          client.send(new DeleteItemCommand({ TableName, Key, ...unchanged }), options),
        ),
      );
    },
  };
}
