// The console's calls to the broker's API.
import type { Lease } from '../api/leases.ts';
import type { Summary } from '../api/operator.ts';
import type { Problem } from '../api/problems.ts';
import type { Receipt, Run } from '../api/runs.ts';

const TIMEOUT_MS = 10_000;
const MAX_LIST_ITEMS = 100;

/** A failed call, with a message for the operator. */
export class ApiError extends Error {
  /** The HTTP status, or 0 if the broker did not answer. */
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

/** Everything that the page shows. */
export interface Board {
  readonly summary: Summary;
  readonly stuck: readonly Lease[];
  readonly runs: readonly Run[];
  /** The receipts of the runs that the operator has expanded, by run id. */
  readonly receipts: ReadonlyMap<string, Receipt>;
}

export async function callApi<Reply>(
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
  }).catch(() => Promise.reject(new ApiError(0, 'The broker does not answer.')));
  const content: unknown = await reply.json().catch(() => undefined);
  if (reply.ok && content) return content as Reply;
  throw new ApiError(
    reply.status,
    (content as Problem | undefined)?.detail ?? `The broker answered ${reply.status}.`,
  );
}

export async function loadBoard(token: string, expandedRunIds: ReadonlySet<string>): Promise<Board> {
  const summary = await callApi<Summary>(token, 'GET', 'summary');
  // The request is skipped if the summary counts nothing in that state.
  const list = async <Item>(kind: 'runs' | 'leases', state: string): Promise<Item[]> =>
    summary[kind][state]
      ? (await callApi<{ items: Item[] }>(token, 'GET', `${kind}?state=${state}&limit=${MAX_LIST_ITEMS}`))
          .items
      : [];
  const [stuck, runs] = await Promise.all([list<Lease>('leases', 'stuck'), list<Run>('runs', 'active')]);
  const receipts = await Promise.all(
    runs
      .filter(({ id }) => expandedRunIds.has(id))
      .map(({ id }) => callApi<Receipt>(token, 'GET', `runs/${id}`)),
  );
  return { summary, stuck, runs, receipts: new Map(receipts.map((receipt) => [receipt.id, receipt])) };
}
