import type { Run } from '../client/index.ts';
import { type ProviderConfig, runOptionsOf } from './config.ts';
import { Refusal } from './protocol/definition.ts';

/** Terraform waits for the shutdown without limit. Past this, the heartbeat timeout ends the run. */
const END_TIMEOUT_MS = 10_000;

/** This process's run. It begins at the first Open, so that whatever opens no lease needs no broker. */
export class Session {
  readonly #losses = new Map<string, string>();
  readonly #over = new AbortController();
  #config: ProviderConfig | undefined;
  #run: Promise<Run> | undefined;

  configure(config: ProviderConfig): void {
    this.#config = config;
  }

  run(signal?: AbortSignal): Promise<Run> {
    this.#run ??= this.#start(signal).catch((error: unknown) => {
      this.#run = undefined;
      throw error;
    });
    return this.#run;
  }

  /** Why a lease was lost, if a heartbeat or a renewal has found that it was. */
  lossOf(leaseId: string): string | undefined {
    return this.#losses.get(leaseId);
  }

  /** Ends a run of its own. In a joined run, closes only the leases that it opened. */
  async end(): Promise<void> {
    this.#over.abort();
    const run = await this.#run?.catch(() => undefined);
    await run?.end({ signal: AbortSignal.timeout(END_TIMEOUT_MS) }).catch(() => {
      process.stderr.write(
        `[WARN] The broker did not confirm the end of ${run.id}. Its leases are revoked once no process sends its heartbeats.\n`,
      );
    });
  }

  async #start(signal: AbortSignal | undefined): Promise<Run> {
    if (!this.#config)
      throw new Refusal(
        'The Sublet provider is not configured',
        'Terraform opened a lease before it configured the provider.',
      );
    const options = runOptionsOf(this.#config);
    // Most of the provider's starts open nothing, and need not load an HTTP client.
    const { startRun } = await import('../client/start-run.ts');
    return startRun({
      ...options,
      signal: AbortSignal.any([this.#over.signal, ...(signal ? [signal] : [])]),
      onLost: ({ id, reason }) => this.#losses.set(id, reason),
    });
  }
}
