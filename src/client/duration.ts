/** Reads `30s`, `5m` or `1h30m` as seconds. Undefined for anything else. */
export function parseDurationSeconds(text: string): number | undefined {
  const parts = /^(?=.)(?:(\d+)d)?(?:(\d+)h)?(?:(\d+)m)?(?:(\d+)s)?(?:(\d+)ms)?$/.exec(text)?.slice(1);
  const seconds = [86_400, 3_600, 60, 1, 0.001];
  return parts?.reduce((sum, count, unit) => sum + Number(count ?? 0) * (seconds[unit] ?? 0), 0);
}
