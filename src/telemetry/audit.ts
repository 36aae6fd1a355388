import { closeSync, openSync, writeFileSync } from 'node:fs';
import { destination } from 'pino';
import type { BrokerEvent, Log } from '../leases/ports/observer.ts';
import { auditEventsOf } from './audit-events.ts';

export type AuditTarget = 'stdout' | 'stderr' | 'off' | { readonly file: string };

/** Writes each event at once, so that a grant is on record before its secret leaves. */
export class Audit {
  readonly #target: AuditTarget;
  readonly #log: Log;
  readonly #onFailure: () => void;
  readonly #stream: ReturnType<typeof destination> | undefined;
  #file: number | undefined;
  #isTorn = false;

  /** Throws if the file cannot be opened. */
  constructor(target: AuditTarget, log: Log, onFailure: () => void) {
    this.#target = target;
    this.#log = log;
    this.#onFailure = onFailure;
    if (target === 'stdout' || target === 'stderr')
      this.#stream = destination({ dest: target === 'stdout' ? 1 : 2, sync: true });
    this.#open();
  }

  observe(event: BrokerEvent): void {
    if (this.#target === 'off') return;
    for (const [audit, ...fields] of auditEventsOf(event))
      this.#write(JSON.stringify(Object.assign({ audit, time: new Date().toISOString() }, ...fields)));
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
    if (this.#file !== undefined) closeSync(this.#file);
    this.#file = undefined;
  }

  #open(): void {
    if (typeof this.#target === 'string') return;
    const file = openSync(this.#target.file, 'a', 0o600);
    this.close();
    this.#file = file;
  }

  /** A full disk must not stop a revocation, so the event goes to the log instead. */
  #write(line: string): void {
    try {
      if (this.#stream) this.#stream.write(`${line}\n`);
      else writeFileSync(this.#file ?? -1, `${this.#isTorn ? '\n' : ''}${line}\n`);
      this.#isTorn = false;
    } catch (error) {
      this.#isTorn = true;
      this.#onFailure();
      this.#log.error(
        { cause: (error as NodeJS.ErrnoException).code, event: line },
        'audit event not written',
      );
    }
  }
}
