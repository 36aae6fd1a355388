import type { Lease } from '../api/leases.ts';
import type { Summary } from '../api/operator.ts';
import type { Problem } from '../api/problems.ts';
import type { Receipt, Run } from '../api/runs.ts';

const TIMEOUT_MS = 10_000;
const MAX_SHOWN = 100;

export class Refusal extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export interface Board {
  readonly summary: Summary;
  readonly stuck: readonly Lease[];
  readonly runs: readonly Run[];
  /** Of the runs that are open on the page. */
  readonly receipts: ReadonlyMap<string, Receipt>;
}

export async function call<Reply>(
  token: string,
  method: string,
  path: string,
  body?: object,
): Promise<Reply> {
  const reply = await fetch(`v1/${path}`, {
    method,
    headers: { authorization: `Bearer ${token}`, ...(body && { 'content-type': 'application/json' }) },
    body: body && JSON.stringify(body),
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => Promise.reject(new Refusal(0, 'The broker does not answer.')));
  const content: unknown = await reply.json().catch(() => undefined);
  if (reply.ok && content) return content as Reply;
  throw new Refusal(
    reply.status,
    (content as Problem | undefined)?.detail ?? `The broker answered ${reply.status}.`,
  );
}

export async function loadBoard(token: string, openRuns: ReadonlySet<string>): Promise<Board> {
  const summary = await call<Summary>(token, 'GET', 'summary');
  const list = async <Item>(kind: 'runs' | 'leases', state: string): Promise<Item[]> =>
    summary[kind][state]
      ? (await call<{ items: Item[] }>(token, 'GET', `${kind}?state=${state}&limit=${MAX_SHOWN}`)).items
      : [];
  const [stuck, runs] = await Promise.all([list<Lease>('leases', 'stuck'), list<Run>('runs', 'active')]);
  const receipts = await Promise.all(
    runs.filter(({ id }) => openRuns.has(id)).map(({ id }) => call<Receipt>(token, 'GET', `runs/${id}`)),
  );
  return { summary, stuck, runs, receipts: new Map(receipts.map((receipt) => [receipt.id, receipt])) };
}
