import type { Lease } from '../api/leases.ts';
import type { Block, BlockRequest, EndRunsRequest, NewBlock } from '../api/operator.ts';
import type { Denial } from '../api/policy.ts';
import type { Receipt, Run } from '../api/runs.ts';
import type { Call } from './http.ts';
import { identityTokenFor } from './identity-token.ts';
import { resolveSettings, type Settings } from './settings.ts';
import { callOnce } from './single-call.ts';

export type { Block, Denial, EndRunsRequest, Lease, Receipt, Run };

export type Query = Readonly<Record<string, string | readonly string[] | undefined>>;

interface Page<Item> {
  readonly items: Item[];
  readonly next_cursor: string | null;
}

function pathOf(segments: readonly string[], query: Query = {}): string {
  const pairs = Object.entries(query).flatMap(([name, values]) =>
    [values ?? []].flat().map((value): [string, string] => [name, value]),
  );
  const search = pairs.length > 0 ? `?${new URLSearchParams(pairs).toString()}` : '';
  return `/v1/${segments.map(encodeURIComponent).join('/')}${search}`;
}

async function* pages<Item>(
  fetchPage: (cursor: string | undefined) => Promise<Page<Item>>,
): AsyncGenerator<Item[]> {
  let cursor: string | undefined;
  do {
    const page = await fetchPage(cursor);
    yield page.items;
    cursor = page.next_cursor ?? undefined;
  } while (cursor !== undefined);
}

/** The operators' routes, with the token that the environment gives. Every call is safe to repeat. */
export class OperatorClient {
  readonly #settings: Settings;
  readonly #token: string;

  private constructor(settings: Settings, token: string) {
    this.#settings = settings;
    this.#token = token;
  }

  static async connect(): Promise<OperatorClient> {
    const settings = resolveSettings({});
    return new OperatorClient(settings, await identityTokenFor({}, settings));
  }

  runs(query: Query): AsyncGenerator<Run[]> {
    return pages((cursor) => this.#call('GET', pathOf(['runs'], { ...query, cursor })));
  }

  leases(query: Query): AsyncGenerator<Lease[]> {
    return pages((cursor) => this.#call('GET', pathOf(['leases'], { ...query, cursor })));
  }

  receipt(runId: string): Promise<Receipt> {
    return this.#call('GET', pathOf(['runs', runId]));
  }

  lease(id: string): Promise<Lease> {
    return this.#call('GET', pathOf(['leases', id]));
  }

  denial(requestId: string): Promise<Denial> {
    return this.#call('GET', pathOf(['denials', requestId]));
  }

  endRun(id: string, reason: string | undefined): Promise<Receipt> {
    return this.#call('DELETE', pathOf(['runs', id], { reason }));
  }

  endRuns(request: EndRunsRequest): AsyncGenerator<Run[]> {
    return pages((cursor) => this.#call('POST', '/v1/runs/end', { ...request, cursor }));
  }

  revoke(leaseId: string, reason: string | undefined): Promise<Lease> {
    return this.#call('DELETE', pathOf(['leases', leaseId], { reason }));
  }

  settleStuck(action: 'retry' | 'abandon', leaseId: string, reason: string): Promise<Lease> {
    return this.#call('POST', pathOf(['leases', leaseId, action]), { reason });
  }

  block(request: BlockRequest): Promise<NewBlock> {
    return this.#call('POST', '/v1/blocks', request);
  }

  async blocks(): Promise<Block[]> {
    return (await this.#call<{ items: Block[] }>('GET', '/v1/blocks')).items;
  }

  unblock(id: string, reason: string | undefined): Promise<Block> {
    return this.#call('DELETE', pathOf(['blocks', id], { reason }));
  }

  #call<Reply>(method: Call['method'], path: string, body?: unknown): Promise<Reply> {
    return callOnce(this.#settings, { method, path, body, token: this.#token });
  }
}
