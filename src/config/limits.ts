import type { RunLimits } from '../leases/ports/policy.ts';
import { checkDuration, type ConfigIssue, under } from '../providers/settings.ts';
import { durationMs } from '../util/duration.ts';
import type { ConfigFile } from './schema.ts';

export function limitsOf(runs: ConfigFile['runs'] = {}): RunLimits {
  const maxHeartbeatTimeoutMs = durationMs(runs.max_heartbeat_timeout ?? '1h');
  return {
    heartbeatTimeoutMs: Math.min(durationMs(runs.heartbeat_timeout ?? '30s'), maxHeartbeatTimeoutMs),
    maxHeartbeatTimeoutMs,
    maxDurationMs: durationMs(runs.max_duration ?? '6h'),
    maxLeasesPerRun: runs.max_leases_per_run ?? 100,
    retentionMs: durationMs(runs.retention ?? '24h'),
    openWaitMs: durationMs(runs.open_wait ?? '8s'),
  };
}

export function checkLimits(runs: ConfigFile['runs'] = {}): ConfigIssue[] {
  return under(
    ['runs'],
    [
      ...checkDuration(['max_heartbeat_timeout'], runs.max_heartbeat_timeout, '2s', '7d'),
      ...checkDuration(
        ['heartbeat_timeout'],
        runs.heartbeat_timeout,
        '2s',
        runs.max_heartbeat_timeout ?? '1h',
      ),
      ...checkDuration(['max_duration'], runs.max_duration, '2s', '30d'),
      ...checkDuration(['retention'], runs.retention, '1s', '90d'),
      ...checkDuration(['open_wait'], runs.open_wait, '1s', '2m'),
    ],
  );
}
