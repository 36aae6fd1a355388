import type { Run } from '../client/index.ts';
import { summarizeFailedEnd } from '../client/receipt-summary.ts';
import { type ProviderConfig, toBeginOptions } from './config.ts';
import { DiagnosticError } from './protocol/definition.ts';

/**
 * How long to wait for the broker to confirm the run's end, since Terraform would wait for the provider
 * forever. Without a confirmation, the heartbeat timeout ends the run.
 */
const END_TIMEOUT_MS = 10_000;

/**
 * The provider process's run, which starts when the first lease is opened. A Terraform command that opens no
 * lease therefore needs no broker.
 */
export class LazyRun {
  readonly #lossReasons = new Map<string, string>();
  readonly #ended = new AbortController();
  #config: ProviderConfig | undefined;
  #run: Promise<Run> | undefined;

  configure(config: ProviderConfig): void {
    this.#config = config;
  }

  /** Starts the run at the first call. If the start fails, the next call tries again. */
  get(signal?: AbortSignal): Promise<Run> {
    this.#run ??= this.#start(signal).catch((error: unknown) => {
      this.#run = undefined;
      throw error;
    });
    return this.#run;
  }

  /** Why a lease was lost. Undefined unless a heartbeat or a renewal has reported the loss. */
  lossReason(leaseId: string): string | undefined {
    return this.#lossReasons.get(leaseId);
  }

  /** Ends a run that this process began. In a joined run, closes only the leases that this process opened. */
  async end(): Promise<void> {
    this.#ended.abort();
    const run = await this.#run?.catch(() => undefined);
    await run?.end({ signal: AbortSignal.timeout(END_TIMEOUT_MS) }).catch((error: unknown) => {
      process.stderr.write(
        `[WARN] The broker did not confirm the end of ${run.id}. ${summarizeFailedEnd(error)}\n`,
      );
    });
  }

  async #start(signal: AbortSignal | undefined): Promise<Run> {
    if (!this.#config)
      throw new DiagnosticError(
        'The Sublet provider is not configured',
        'Terraform opened a lease before it configured the provider.',
      );
    const options = toBeginOptions(this.#config);
    // Loaded only here, because most provider processes open no lease and need no HTTP client.
    const { startRun } = await import('../client/start-run.ts');
    return startRun({
      ...options,
      signal: AbortSignal.any([this.#ended.signal, ...(signal ? [signal] : [])]),
      onLost: ({ id, reason }) => this.#lossReasons.set(id, reason),
    });
  }
}
