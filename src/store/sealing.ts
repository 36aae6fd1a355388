// The broker's cryptography: random ids, and the sealing (encryption) of secrets before they are stored.
import { createCipheriv, createDecipheriv, createHmac, hash, randomBytes } from 'node:crypto';
import type { Entropy, SealBinding, Sealer } from '../leases/ports/crypto.ts';

export const SEALING_KEY_BYTES = 32;

const FORMAT_VERSION = '1';
const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

const RANDOM_POOL_BYTES = 4_096;
let randomPool = Buffer.alloc(0);

/**
 * Takes secure random bytes from a pool, and never returns the same part of the pool twice.
 * Each call to `randomBytes` has a high fixed cost, which is why `randomUUID` pools too.
 */
function takeRandomBytes(count: number): Buffer {
  if (randomPool.length < count) randomPool = randomBytes(Math.max(RANDOM_POOL_BYTES, count));
  const bytes = randomPool.subarray(0, count);
  randomPool = randomPool.subarray(count);
  return bytes;
}

export const systemEntropy: Entropy = {
  fraction: () => Math.random(),
  hex: (bytes) => takeRandomBytes(bytes).toString('hex'),
};

/** Returns undefined unless the text is 32 bytes in base64. */
export function parseSealingKey(text: string): Buffer | undefined {
  return /^[A-Za-z0-9+/_-]{43}=?$/.test(text) ? Buffer.from(text, 'base64') : undefined;
}

/**
 * Derives the key for one binding. A sealed value therefore cannot be moved to another record,
 * and no key is used often enough for two random nonces to collide.
 */
function deriveKey(sealingKey: Buffer, { recordId, runToken }: SealBinding): Buffer {
  return createHmac('sha256', sealingKey)
    .update(JSON.stringify(['sublet-seal', FORMAT_VERSION, recordId, runToken ?? null]))
    .digest();
}

/** Returns undefined if the key or the binding is wrong, or if the payload is damaged. */
function decrypt(sealingKey: Buffer, payload: Buffer, binding: SealBinding): string | undefined {
  const nonce = payload.subarray(0, NONCE_BYTES);
  const ciphertext = payload.subarray(NONCE_BYTES, -TAG_BYTES);
  const tag = payload.subarray(-TAG_BYTES);
  try {
    const key = deriveKey(sealingKey, binding);
    const decipher = createDecipheriv(CIPHER, key, nonce, { authTagLength: TAG_BYTES });
    decipher.setAuthTag(tag);
    return Buffer.concat([decipher.update(ciphertext), decipher.final()]).toString();
  } catch {
    return undefined;
  }
}

/**
 * Seals with the first key and unseals with any key, so that keys can be rotated.
 * A sealed value is `1.` followed by the nonce, the ciphertext and the tag, together in base64url.
 */
export function createSealer(keys: readonly [Buffer, ...Buffer[]]): Sealer {
  return {
    digest: (text) => hash('sha256', text, 'base64url'),

    seal(text, binding) {
      const nonce = takeRandomBytes(NONCE_BYTES);
      const cipher = createCipheriv(CIPHER, deriveKey(keys[0], binding), nonce);
      const payload = Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
      return `${FORMAT_VERSION}.${payload.toString('base64url')}`;
    },

    unseal(sealed, binding) {
      const [version, encoded] = sealed.split('.');
      if (version !== FORMAT_VERSION || encoded === undefined) return undefined;
      const payload = Buffer.from(encoded, 'base64url');
      for (const key of keys) {
        const text = decrypt(key, payload, binding);
        if (text !== undefined) return text;
      }
      return undefined;
    },
  };
}
