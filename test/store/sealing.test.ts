import { randomBytes } from 'node:crypto';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { RedisClock } from '../../src/store/redis/redis-clock.ts';
import { createSealer } from '../../src/store/sealing.ts';

const [oldKey, newKey] = [randomBytes(32), randomBytes(32)];
const binding = { recordId: 'lease_1', runToken: 'run-token' };

it('a sealed value opens with any listed key, and is sealed with the first', () => {
  const rotating = createSealer([newKey, oldKey]);
  fc.assert(
    fc.property(fc.string({ unit: 'grapheme' }), (text) => {
      expect(rotating.unseal(createSealer([oldKey]).seal(text, binding), binding)).toBe(text);
      expect(createSealer([newKey]).unseal(rotating.seal(text, binding), binding)).toBe(text);
      expect(createSealer([oldKey]).unseal(rotating.seal(text, binding), binding)).toBeUndefined();
    }),
  );
});

it('a sealed value opens only with the run token and the record that it is bound to', () => {
  const sealer = createSealer([newKey]);
  const sealed = sealer.seal('password', binding);
  expect(sealer.unseal(sealed, { recordId: 'lease_1' })).toBeUndefined();
  expect(sealer.unseal(sealed, { ...binding, runToken: sealer.digest('run-token') })).toBeUndefined();
  expect(sealer.unseal(sealed, { ...binding, recordId: 'lease_2' })).toBeUndefined();
});

it('a damaged value does not open', () => {
  const sealer = createSealer([newKey]);
  const payload = Buffer.from(sealer.seal('password', binding).slice(2), 'base64url');
  for (let position = 0; position < payload.length; position++) {
    const flipped = payload.map((byte, at) => (at === position ? byte ^ 1 : byte));
    for (const damaged of [Buffer.from(flipped), payload.subarray(0, position)]) {
      expect(sealer.unseal(`1.${damaged.toString('base64url')}`, binding)).toBeUndefined();
    }
  }
});

it.for([-3_600_000, 3_600_000])("a replica's clock follows a store that is %i ms off", async (skewMs) => {
  const clock = new RedisClock(async () => Date.now() + skewMs);
  await clock.synchronize();
  expect(Math.abs(clock.now() - Date.now() - skewMs)).toBeLessThan(1_000);
});
