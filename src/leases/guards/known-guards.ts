import { INDEX } from '../records/indexes.ts';
import type { Guard } from '../model/guard.ts';
import { Recent } from '../support/recent.ts';

export interface UsableGuard {
  readonly guard: Guard;
  readonly secret: string;
}

type Owner = Pick<Guard, 'runId' | 'provider'>;

const MAX_KNOWN = 1_000;

/**
 * The guards that this replica last minted under, which spares most opens two reads. One is trusted only until
 * its next renewal. If it is lost sooner, the mint or its commit fails, and it is forgotten.
 */
export class KnownGuards {
  readonly #recent = new Recent<UsableGuard>(MAX_KNOWN);

  find({ runId, provider }: Owner, now: number): UsableGuard | undefined {
    const known = this.#recent.get(INDEX.currentGuard(runId, provider));
    return known && now < (known.guard.dueAt ?? 0) ? known : undefined;
  }

  keep(usable: UsableGuard): void {
    this.#recent.set(INDEX.currentGuard(usable.guard.runId, usable.guard.provider), usable);
  }

  forget({ runId, provider }: Owner): void {
    this.#recent.delete(INDEX.currentGuard(runId, provider));
  }
}
