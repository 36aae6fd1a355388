import { closeSync, openSync, writeFileSync } from 'node:fs';
import type { BrokerEvent, Log } from '../leases/ports/observer.ts';
import { auditEventsOf } from './audit-events.ts';
import { Batch, standardStream } from './output.ts';

export type AuditTarget = 'stdout' | 'stderr' | 'off' | { readonly file: string };

export class Audit {
  readonly #target: AuditTarget;
  readonly #log: Log;
  readonly #onFailure: () => void;
  readonly #batch: Batch<string>;
  #file: number | undefined;
  #isTorn = false;
  #hasPending = false;

  /** Throws if the file cannot be opened. */
  constructor(target: AuditTarget, log: Log, onFailure: () => void) {
    this.#target = target;
    this.#log = log;
    this.#onFailure = onFailure;
    const isStream = target === 'stdout' || target === 'stderr';
    this.#batch = isStream ? standardStream(target) : new Batch((lines) => this.#append(lines));
    this.#open();
  }

  observe(event: BrokerEvent): void {
    if (this.#target === 'off') return;
    for (const [audit, ...fields] of auditEventsOf(event)) {
      this.#hasPending = true;
      this.#batch.write(
        `${JSON.stringify(Object.assign({ audit, time: new Date().toISOString() }, ...fields))}\n`,
      );
    }
  }

  flush(): void {
    if (this.#hasPending) this.#batch.flush();
    this.#hasPending = false;
  }

  /** After the file has been moved away. If no new one can be made, the old one goes on. */
  reopen(): void {
    try {
      this.#open();
    } catch (error) {
      this.#log.error({ cause: (error as NodeJS.ErrnoException).code }, 'audit file cannot be opened again');
    }
  }

  close(): void {
    this.flush();
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #open(): void {
    if (typeof this.#target === 'string') return;
    const file = openSync(this.#target.file, 'a', 0o600);
    this.close();
    this.#file = file;
  }

  /** A full disk must not stop a revocation, so the events go to the log instead. */
  #append(lines: string[]): void {
    try {
      writeFileSync(this.#file ?? -1, (this.#isTorn ? '\n' : '') + lines.join(''));
      this.#isTorn = false;
    } catch (error) {
      this.#isTorn = true;
      for (const line of lines) {
        this.#onFailure();
        this.#log.error(
          { cause: (error as NodeJS.ErrnoException).code, event: line.trimEnd() },
          'audit event not written',
        );
      }
    }
  }
}
