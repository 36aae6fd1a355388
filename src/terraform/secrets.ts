import type { OpenedLease } from '../client/index.ts';
import { formsOf, MIN_DISTINCT_LENGTH, secretsOf } from '../client/secret-fields.ts';
import { leavesOf } from './protocol/values.ts';

export interface KnownSecret {
  readonly role: string;
  readonly field: string;
  readonly revocable: boolean;
}

/** The secrets of the leases that this process has opened. */
export class Secrets {
  readonly #known: (KnownSecret & { readonly text: string })[] = [];

  remember(lease: OpenedLease): void {
    for (const secret of secretsOf(lease))
      this.#known.push({ ...secret, role: lease.role, revocable: lease.revocable });
  }

  /** A short secret is looked for only as a whole value. */
  findIn(value: unknown): KnownSecret | undefined {
    const texts = leavesOf(value).filter((leaf) => typeof leaf === 'string');
    return this.#known.find(({ text: secret }) =>
      secret.length < MIN_DISTINCT_LENGTH
        ? texts.includes(secret)
        : formsOf(secret).some((form) => texts.some((text) => text.includes(form))),
    );
  }
}
