import type { Clock } from '../../leases/ports/clock.ts';
import type { Backend } from '../backend.ts';
import { systemClock } from '../system-clock.ts';
import { MemoryStore } from './memory-store.ts';
import { Timers } from './timers.ts';

export function createMemoryBackend(clock: Clock = systemClock): Backend {
  const timers = new Timers(clock);
  return {
    store: new MemoryStore(clock, (change) => timers.follow(change)),
    clock,
    startWakeUps: (handler) => timers.start(handler),
    stopWakeUps: async () => timers.stop(),
    ping: async () => undefined,
    close: async () => timers.stop(),
  };
}
