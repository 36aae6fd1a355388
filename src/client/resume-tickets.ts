import type { ResumeReply, Ticket, TicketList } from '../api/resume.ts';
import type { Receipt } from '../api/runs.ts';
import { batchesOf } from '../util/batches.ts';
import type { BrokerRequest } from './broker-connection.ts';
import { hasCode } from './errors.ts';
import { pause } from './retry.ts';

/** Sends a request with the run's token. */
export type CallAsRun = <Reply>(request: Omit<BrokerRequest, 'token'>) => Promise<Reply>;

type ResumeOutcome = ResumeReply['items'][number]['outcome'];

/** The broker's limits on one request, with room for the JSON around the tickets. */
const MAX_TICKETS_PER_REQUEST = 100;
const MAX_CHARACTERS_PER_REQUEST = 250_000;

/** How long to wait for a loss to be noticed. The only replica that can notice the loss may still be reconnecting. */
const NOTICE_WAIT_MS = 5_000;
const NOTICE_POLL_MS = 500;

/** The most resumes for one request. A failover can lose the resume itself. */
const MAX_RESUMES = 3;

/** How long to go without tickets after a broker has issued none. Release 0.2.0 has no tickets. */
const UNSUPPORTED_RETRY_MS = 30_000;
const REFRESH_RETRY_MS = 2_000;

interface HeldTicket {
  readonly text: string;
  /** When to get a newer ticket, by `performance.now()`. */
  readonly refreshAt: number;
}

/** The texts in lists that each fit into one request. */
function inRequests(texts: readonly string[]): Iterable<string[]> {
  const longest = Math.max(1, ...texts.map((text) => text.length));
  const fitting = Math.max(Math.floor(MAX_CHARACTERS_PER_REQUEST / longest), 1);
  return batchesOf(texts, Math.min(fitting, MAX_TICKETS_PER_REQUEST));
}

/** The resume tickets of one run and its leases, with which the client brings back what the broker's store loses. */
export class ResumeTickets {
  readonly #tickets = new Map<string, HeldTicket>();
  #noRefreshBefore = 0;
  /** Rises whenever a ticket is added or replaced. */
  revision = 0;

  /** Restores the tickets that `toJSON` has saved. Their age is unknown, so each is due for a refresh. */
  static from(saved: Readonly<Record<string, string>>): ResumeTickets {
    const tickets = new ResumeTickets();
    for (const [id, text] of Object.entries(saved))
      tickets.keep({ id, resume_ticket: text, resume_ticket_refresh_seconds: 0 });
    return tickets;
  }

  toJSON(): Record<string, string> {
    return Object.fromEntries([...this.#tickets].map(([id, { text }]) => [id, text]));
  }

  /** Keeps the ticket of a reply, if the reply has one. */
  keep({
    id,
    resume_ticket: text,
    resume_ticket_refresh_seconds: seconds,
  }: Partial<Ticket> & { id: string }): void {
    if (text === undefined) return;
    this.#tickets.set(id, { text, refreshAt: performance.now() + (seconds ?? Infinity) * 1000 });
    this.revision += 1;
  }

  forget(id: string): void {
    this.#tickets.delete(id);
  }

  get isEmpty(): boolean {
    return this.#tickets.size === 0;
  }

  get leaseIds(): string[] {
    return [...this.#tickets.keys()].filter((id) => id.startsWith('lease_'));
  }

  /** The time until a ticket should be refreshed. Infinity if none will need that. */
  get refreshInMs(): number {
    const first = Math.min(...[...this.#tickets.values()].map(({ refreshAt }) => refreshAt));
    return Math.max(first, this.#noRefreshBefore) - performance.now();
  }

  /** Gets a ticket for each of the ids that has none. Once one ticket is due, all that can be extended are refreshed. */
  async refresh(call: CallAsRun, ids: readonly string[]): Promise<void> {
    const now = performance.now();
    if (now < this.#noRefreshBefore) return;
    const isAnyDue = this.refreshInMs <= 0;
    const wanted = ids.filter((id) => {
      const held = this.#tickets.get(id);
      return !held || (isAnyDue && held.refreshAt < Infinity);
    });
    try {
      for (const batch of inRequests(wanted)) {
        const { items } = await call<TicketList>({
          method: 'POST',
          path: '/v1/runs/self/tickets',
          body: { ids: batch },
        });
        for (const ticket of items) this.keep(ticket);
      }
    } catch (error) {
      // The old tickets still have two thirds of their life, so the refresh can wait.
      const isUnsupported = hasCode(error, 'not_found') && this.isEmpty;
      this.#noRefreshBefore = now + (isUnsupported ? UNSUPPORTED_RETRY_MS : REFRESH_RETRY_MS);
    }
  }

  /** Sends the tickets with these ids, or all tickets, and resolves to the outcome for each id. */
  async resume(
    call: CallAsRun,
    signal: AbortSignal | undefined,
    ids: readonly string[] = [...this.#tickets.keys()],
  ): Promise<Map<string, ResumeOutcome>> {
    const outcomes = new Map<string, ResumeOutcome>();
    const giveUpAt = performance.now() + NOTICE_WAIT_MS;
    for (let pending = ids; ; await pause(NOTICE_POLL_MS, signal)) {
      let hasMetOldBroker = false;
      for (const tickets of inRequests(pending.flatMap((id) => this.#tickets.get(id)?.text ?? []))) {
        const request = { method: 'POST', path: '/v1/runs/self/resume', body: { tickets }, signal } as const;
        const { items } = await call<ResumeReply>(request).catch((error: unknown) => {
          // During an upgrade, the request may reach a replica that has no such route.
          hasMetOldBroker ||= hasCode(error, 'not_found');
          if (hasCode(error, 'invalid_token', 'not_found')) return { items: [] };
          throw error;
        });
        for (const { id, outcome } of items) if (id !== null) outcomes.set(id, outcome);
      }
      pending = pending.filter(
        (id) => outcomes.get(id) === 'present_epoch' || (hasMetOldBroker && !outcomes.has(id)),
      );
      if (pending.length === 0 || performance.now() >= giveUpAt) return outcomes;
    }
  }

  /** Makes a request. If the broker no longer knows the run, or the given lease, resumes and repeats the request. */
  async callOrResume<Reply>(
    call: CallAsRun,
    request: Omit<BrokerRequest, 'token'>,
    leaseId?: string,
  ): Promise<Reply> {
    for (let resumes = 0; ; resumes++) {
      try {
        return await call<Reply>(request);
      } catch (error) {
        const isLeaseUnknown = leaseId !== undefined && hasCode(error, 'not_found');
        if (resumes === MAX_RESUMES || (!isLeaseUnknown && !hasCode(error, 'invalid_token'))) throw error;
        const outcomes = await this.resume(call, request.signal, isLeaseUnknown ? [leaseId] : undefined);
        if (![...outcomes.values()].some(isOnRecord)) throw error;
      }
    }
  }

  /** Ends the run, together with every lease that the broker has lost. */
  async endRun(call: CallAsRun, signal: AbortSignal | undefined): Promise<Receipt> {
    const request = { method: 'DELETE', path: '/v1/runs/self', signal } as const;
    const receipt = await this.callOrResume<Receipt>(call, request);
    const delivered = new Set(receipt.leases.filter((lease) => lease.opened_at !== null).map(({ id }) => id));
    const missingIds = this.leaseIds.filter((id) => !delivered.has(id));
    const outcomes = await this.resume(call, signal, missingIds);
    return [...outcomes.values()].some(isOnRecord) ? this.callOrResume<Receipt>(call, request) : receipt;
  }
}

/** Whether the broker has the ticket's record now, whoever resumed it. */
function isOnRecord(outcome: ResumeOutcome): boolean {
  return outcome === 'resumed' || outcome === 'record_exists';
}
