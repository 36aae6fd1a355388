import { randomUUID } from 'node:crypto';
import { Pool } from 'undici';
import { TOKENS } from '../../test/support/api.ts';

export type Step = () => Promise<unknown>;

export class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly retryAfter: unknown,
    text: string,
  ) {
    super(`${status}: ${text}`);
  }
}

/** The same lean client for every contender, since it shares the cores with them. */
export class Target {
  readonly #pool: Pool;

  constructor(address: string) {
    this.#pool = new Pool(address);
  }

  /** Vault Proxy caches only for a token in Vault's own header. */
  protected credentials(token: string): object {
    return { 'x-vault-token': token };
  }

  async call(method: string, path: string, token: string, body?: object, more?: object): Promise<any> {
    const headers = { ...this.credentials(token), 'content-type': 'application/json', ...more };
    const reply = await this.#pool.request({ method, path, headers, body: body && JSON.stringify(body) });
    const text = await reply.body.text();
    if (reply.statusCode >= 300) throw new Refusal(reply.statusCode, reply.headers['retry-after'], text);
    return text.startsWith('{') ? JSON.parse(text) : text;
  }

  close(): Promise<void> {
    return this.#pool.destroy();
  }
}

/** The calls of the client library, without its timers. */
export class SubletTarget extends Target {
  protected override credentials(token: string): object {
    return { authorization: `Bearer ${token}` };
  }

  async begin(heartbeatTimeoutSeconds = 3_600): Promise<string> {
    const body = { heartbeat_timeout_seconds: heartbeatTimeoutSeconds };
    return (await this.call('POST', '/v1/runs', TOKENS.laptop, body)).token;
  }

  open(run: string, role: string): Promise<any> {
    return this.call('POST', '/v1/runs/self/leases', run, { role }, { 'idempotency-key': randomUUID() });
  }

  heartbeat(run: string): Promise<any> {
    return this.call('POST', '/v1/runs/self/heartbeat', run);
  }

  end(run: string): Promise<any> {
    return this.call('DELETE', '/v1/runs/self', run);
  }

  async *leases(filter: string): AsyncGenerator<any> {
    for (let cursor = ''; ;) {
      const page = await this.call('GET', `/v1/leases?limit=500&${filter}${cursor}`, TOKENS.ops);
      yield* page.items;
      if (page.next_cursor === null) return;
      cursor = `&cursor=${page.next_cursor}`;
    }
  }
}

export function times<T>(count: number, make: (position: number) => Promise<T>): Promise<T[]> {
  return Promise.all(Array.from({ length: count }, (_, position) => make(position)));
}

/** Steps a second, with each client repeating its own until `total` are done. */
export async function rateOf(clients: readonly Step[], total: number): Promise<number> {
  let left = total;
  const startedAt = performance.now();
  await Promise.all(
    clients.map(async (step) => {
      while (left-- > 0) await step();
    }),
  );
  return (total * 1000) / (performance.now() - startedAt);
}

export async function timeOf(step: Step): Promise<number> {
  const startedAt = performance.now();
  await step();
  return performance.now() - startedAt;
}

export async function timesOf(step: Step, count: number): Promise<number[]> {
  const timesMs: number[] = [];
  while (timesMs.length < count) timesMs.push(await timeOf(step));
  return timesMs;
}
