import { causeOf } from '../leases/ports/errors.ts';
import { ProviderError, type ProviderFailure } from '../leases/ports/provider.ts';
import { tlsFailureOf } from '../util/network.ts';
import type { Finding, ProviderContext } from './provider-type.ts';
import type { SecretRef } from './settings.ts';

export function failureOfStatus(status: number): ProviderFailure {
  if (status === 401 || status === 403) return 'denied';
  return status >= 500 || status === 408 || status === 429 ? 'unavailable' : 'refused';
}

/** Uses only the error's code: its other fields may hold the request. */
export function unreachable(service: string, error: unknown, timeoutMs: number): ProviderError {
  const name = error instanceof Error ? error.name : 'error';
  const code =
    error instanceof Error && 'code' in error && typeof error.code === 'string' ? error.code : name;
  if (name === 'TimeoutError') {
    return new ProviderError('unavailable', `${service} did not answer within ${timeoutMs / 1000} s.`, {
      unanswered: true,
    });
  }
  const isTls = tlsFailureOf(code) === 'certificate';
  const neverConnected = isTls || /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|CONNECT_TIMEOUT/.test(code);
  const remedy = isTls ? " Check the provider's address and ca_cert_file." : '';
  return new ProviderError('unavailable', `${service} cannot be reached (${code}).${remedy}`, {
    unanswered: !neverConnected,
  });
}

/** A file that was there at the start may be gone while it is rotated. */
export function readProviderSecret(context: ProviderContext, secret: SecretRef): string {
  try {
    return context.readSecret(secret);
  } catch (error) {
    throw new ProviderError('unavailable', (error as Error).message);
  }
}

/** For a mint of several steps: undoes what it has made, and returns the error to fail with. */
export async function afterUndoing(error: unknown, undo: () => Promise<unknown>): Promise<unknown> {
  const isUndone = await undo().then(
    () => true,
    () => false,
  );
  if (isUndone || !(error instanceof ProviderError)) return error;
  return new ProviderError(error.failure, error.message, { ...error.details, unanswered: true });
}

/** The step's findings, or its failure as one. */
export function findingsOf(subject: string, step: Promise<Finding[]>): Promise<Finding[]> {
  return step.catch((error: unknown) => [{ level: 'error', message: `${subject}${causeOf(error)}` }]);
}
