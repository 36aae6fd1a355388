// A run's resume tickets, kept and used as `src/client/resume-tickets.ts` does, but on the virtual clock.
import type { Ticket } from '../../src/leases/resume/tickets.ts';
import type { Cluster } from './cluster.ts';

const NOTICE_WAIT_MS = 5_000;
const NOTICE_POLL_MS = 500;
const MAX_RESUMES = 3;

export const isOnRecord = (outcome: string) => outcome === 'resumed' || outcome === 'record_exists';

export class Tickets {
  private readonly tickets = new Map<string, { text: string; refreshAt: number }>();

  constructor(
    private readonly cluster: Cluster,
    private readonly token: string,
  ) {}

  keep({ id, text, refreshInMs }: Ticket) {
    this.tickets.set(id, { text, refreshAt: this.cluster.clock.now() + (refreshInMs ?? Infinity) });
  }

  forget(id: string) {
    this.tickets.delete(id);
  }

  get leaseIds() {
    return [...this.tickets.keys()].filter((id) => id.startsWith('lease_'));
  }

  get refreshInMs() {
    return (
      Math.min(...[...this.tickets.values()].map(({ refreshAt }) => refreshAt)) - this.cluster.clock.now()
    );
  }

  /** Gets a ticket for each of the ids that has none. Once one ticket is due, all that can be extended are refreshed. */
  async refresh(ids: string[]) {
    const dueBefore = this.refreshInMs <= 0 ? Infinity : this.cluster.clock.now();
    const wanted = ids.filter((id) => (this.tickets.get(id)?.refreshAt ?? 0) < dueBefore);
    if (wanted.length === 0) return;
    const tickets = await this.cluster.request(async (broker) =>
      broker.issueTickets(await broker.authenticateRun(this.token), 'self', wanted),
    );
    for (const ticket of tickets) this.keep(ticket);
  }

  /** Sends the tickets with these ids, or all tickets, and resolves to the outcome for each id. */
  async resume(ids = [...this.tickets.keys()]) {
    const { clock, judge } = this.cluster;
    const outcomes = new Map<string, string>();
    const giveUpAt = clock.now() + NOTICE_WAIT_MS;
    for (let pending = ids; ; await clock.sleep(NOTICE_POLL_MS)) {
      const texts = pending.flatMap((id) => this.tickets.get(id)?.text ?? []);
      if (texts.length === 0) return outcomes;
      for (const { id, outcome } of await this.cluster.request((broker) =>
        broker.resumeRun(this.token, texts),
      )) {
        outcomes.set(id!, outcome);
        judge.note(`${id} ticket ${outcome}`);
      }
      pending = pending.filter((id) => outcomes.get(id) === 'present_epoch');
      if (pending.length === 0 || clock.now() >= giveUpAt) return outcomes;
    }
  }

  /** Makes a request. If the broker no longer knows the run, or the given lease, resumes and repeats the request. */
  async callOrResume<Reply>(call: () => Promise<Reply>, leaseId?: string) {
    for (let resumes = 0; ; resumes++) {
      try {
        return await call();
      } catch (error: any) {
        const isLeaseUnknown = leaseId !== undefined && error.code === 'not_found';
        if (resumes === MAX_RESUMES || (!isLeaseUnknown && error.code !== 'invalid_token')) throw error;
        const outcomes = await this.resume(isLeaseUnknown ? [leaseId] : undefined);
        if (![...outcomes.values()].some(isOnRecord)) throw error;
      }
    }
  }
}
