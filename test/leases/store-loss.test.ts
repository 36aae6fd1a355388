// Races between requests and a loss of the store's data.
import { describe, expect, it } from 'vitest';
import { codeOf, createWorld } from './world.ts';

describe('a store that loses data', () => {
  it('does not call a run ended that is resumed while a heartbeat finds it missing', async () => {
    const world = createWorld();
    await world.clock.advance(0);
    const rewind = world.snapshot();
    const run = await world.begin();
    const [ticket, principal] = [await run.ticket(), await world.broker.authenticateRun(run.token)];
    rewind();
    world.before(
      (method, [id]) => method === 'read' && id === run.id,
      () => run.resume(ticket),
    );
    expect(await codeOf(world.broker.heartbeat(principal, 'self'))).toBe('store_unavailable');
    expect(await codeOf(run.heartbeat())).toBe('succeeded');
  });
});
