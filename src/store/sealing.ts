import { createCipheriv, createDecipheriv, createHmac, hash, randomBytes } from 'node:crypto';
import type { SealBinding, Entropy, Sealer } from '../leases/ports/crypto.ts';

export const SEALING_KEY_BYTES = 32;

const VERSION = '1';
const CIPHER = 'aes-256-gcm';
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

const POOL_BYTES = 4_096;
let pool = Buffer.alloc(0);

/** Drawn in bulk, as `randomUUID` does, since each draw has a high fixed cost. No byte is handed out twice. */
function unguessable(count: number): Buffer {
  if (pool.length < count) pool = randomBytes(Math.max(POOL_BYTES, count));
  const bytes = pool.subarray(0, count);
  pool = pool.subarray(count);
  return bytes;
}

export const systemEntropy: Entropy = {
  fraction: () => Math.random(),
  hex: (bytes) => unguessable(bytes).toString('hex'),
};

/** Undefined unless the text is 32 bytes in base64. */
export function parseSealingKey(text: string): Buffer | undefined {
  return /^[A-Za-z0-9+/_-]{43}=?$/.test(text) ? Buffer.from(text, 'base64') : undefined;
}

/** A key per record ties each value to its place, and keeps random nonces far from their limit. */
function deriveKey(key: Buffer, { recordId, runToken }: SealBinding): Buffer {
  return createHmac('sha256', key)
    .update(JSON.stringify(['sublet-seal', VERSION, recordId, runToken ?? null]))
    .digest();
}

function openWith(key: Buffer, box: Buffer, binding: SealBinding): string | undefined {
  try {
    const decipher = createDecipheriv(CIPHER, deriveKey(key, binding), box.subarray(0, NONCE_BYTES), {
      authTagLength: TAG_BYTES,
    });
    decipher.setAuthTag(box.subarray(-TAG_BYTES));
    return Buffer.concat([
      decipher.update(box.subarray(NONCE_BYTES, -TAG_BYTES)),
      decipher.final(),
    ]).toString();
  } catch {
    return undefined;
  }
}

/** The first key seals and all keys open. A sealed value reads `1.` and then nonce, text and tag in base64url. */
export function createSealer(keys: readonly [Buffer, ...Buffer[]]): Sealer {
  return {
    digest: (text) => hash('sha256', text, 'base64url'),

    seal(text, binding) {
      const nonce = unguessable(NONCE_BYTES);
      const cipher = createCipheriv(CIPHER, deriveKey(keys[0], binding), nonce);
      const box = Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]);
      return `${VERSION}.${box.toString('base64url')}`;
    },

    unseal(sealed, binding) {
      const [version, encoded] = sealed.split('.');
      if (version !== VERSION || encoded === undefined) return undefined;
      const box = Buffer.from(encoded, 'base64url');
      for (const key of keys) {
        const text = openWith(key, box, binding);
        if (text !== undefined) return text;
      }
      return undefined;
    },
  };
}
