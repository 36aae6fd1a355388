import { describe, expect, it } from 'vitest';
import { TurnThrottle } from '../../src/server/turn-throttle.ts';

describe('overload', () => {
  it('bounds the requests that wait for their turn, and lets them in in order', async () => {
    const throttle = new TurnThrottle(2_000);
    const order: number[] = [];
    const entered = Array.from({ length: 2_016 }, async (_, number) => {
      await throttle.enter();
      order.push(number);
    });
    expect(() => throttle.enter()).toThrow(/Too many requests are waiting/);
    await Promise.all(entered);
    expect(order).toEqual([...entered.keys()]);
  });
});
