import { closeSync, openSync, writeFileSync } from 'node:fs';
import type { BrokerEvent, Log } from '../leases/ports/observer.ts';
import { auditEventsOf } from './audit-events.ts';
import { Batch, standardStream } from './output.ts';

export type AuditTarget = 'stdout' | 'stderr' | 'off' | { readonly file: string };

/** Writes the audit log, one JSON object on each line. */
export class Audit {
  readonly #target: AuditTarget;
  readonly #log: Log;
  readonly #onEventNotWritten: () => void;
  readonly #lines: Batch<string>;
  #fileDescriptor: number | undefined;
  /** A failed write may have left half a line, so the next write must start on a new line. */
  #lastWriteFailed = false;
  /** Tracked here because a standard stream's batch also holds log lines, which need no early flush. */
  #hasUnflushedEvents = false;

  /** Throws if the target is a file that cannot be opened. */
  constructor(target: AuditTarget, log: Log, onEventNotWritten: () => void) {
    this.#target = target;
    this.#log = log;
    this.#onEventNotWritten = onEventNotWritten;
    const isStream = target === 'stdout' || target === 'stderr';
    this.#lines = isStream ? standardStream(target) : new Batch((lines) => this.#appendToFile(lines));
    this.#openFile();
  }

  observe(event: BrokerEvent): void {
    if (this.#target === 'off') return;
    for (const { name, fields } of auditEventsOf(event)) {
      this.#hasUnflushedEvents = true;
      this.#lines.write(`${JSON.stringify({ audit: name, time: new Date().toISOString(), ...fields })}\n`);
    }
  }

  /** Writes pending events now, so that they are in the audit log before a reply is sent. */
  flush(): void {
    if (this.#hasUnflushedEvents) this.#lines.flush();
    this.#hasUnflushedEvents = false;
  }

  /** Opens the file's path again, for log rotation. If that fails, events keep going to the file that is open. */
  reopen(): void {
    try {
      this.#openFile();
    } catch (error) {
      this.#log.error({ cause: (error as NodeJS.ErrnoException).code }, 'audit file cannot be opened again');
    }
  }

  close(): void {
    this.flush();
    if (this.#fileDescriptor !== undefined) closeSync(this.#fileDescriptor);
    this.#fileDescriptor = undefined;
  }

  #openFile(): void {
    if (typeof this.#target === 'string') return;
    const fileDescriptor = openSync(this.#target.file, 'a', 0o600);
    this.close();
    this.#fileDescriptor = fileDescriptor;
  }

  /** Never throws, because a full disk must not stop a revocation. Events that cannot be written go to the log. */
  #appendToFile(lines: string[]): void {
    try {
      // After `close`, the invalid descriptor -1 makes the write fail.
      writeFileSync(this.#fileDescriptor ?? -1, (this.#lastWriteFailed ? '\n' : '') + lines.join(''));
      this.#lastWriteFailed = false;
    } catch (error) {
      this.#lastWriteFailed = true;
      const cause = (error as NodeJS.ErrnoException).code;
      for (const line of lines) {
        this.#onEventNotWritten();
        this.#log.error({ cause, event: line.trimEnd() }, 'audit event not written');
      }
    }
  }
}
