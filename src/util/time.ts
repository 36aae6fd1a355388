/** A time in milliseconds since the epoch, as the API and the audit write it. */
export function isoTime(at: number): string {
  return new Date(at).toISOString();
}

export function isoTimeOrNull(at: number | null | undefined): string | null {
  return typeof at === 'number' ? isoTime(at) : null;
}
