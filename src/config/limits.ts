// The `runs` section: the limits that apply to every run.
import type { RunLimits } from '../leases/ports/policy.ts';
import { checkDuration, type ConfigIssue, under } from '../providers/settings.ts';
import { durationMs } from '../util/duration.ts';
import { type ConfigFile, RUN_DEFAULTS } from './schema.ts';

export function checkLimits(runs: ConfigFile['runs'] = {}): ConfigIssue[] {
  const maxHeartbeatTimeout = runs.max_heartbeat_timeout ?? RUN_DEFAULTS.max_heartbeat_timeout;
  const issues = [
    ...checkDuration(['max_heartbeat_timeout'], runs.max_heartbeat_timeout, '2s', '7d'),
    ...checkDuration(['heartbeat_timeout'], runs.heartbeat_timeout, '2s', maxHeartbeatTimeout),
    ...checkDuration(['max_duration'], runs.max_duration, '2s', '30d'),
    ...checkDuration(['retention'], runs.retention, '1s', '90d'),
    ...checkDuration(['open_wait'], runs.open_wait, '1s', '2m'),
  ];
  return under(['runs'], issues);
}

export function limitsOf(runs: ConfigFile['runs']): RunLimits {
  const settings = { ...RUN_DEFAULTS, ...runs };
  const maxHeartbeatTimeoutMs = durationMs(settings.max_heartbeat_timeout);
  return {
    // The file may set a maximum below the default timeout.
    heartbeatTimeoutMs: Math.min(durationMs(settings.heartbeat_timeout), maxHeartbeatTimeoutMs),
    maxHeartbeatTimeoutMs,
    maxDurationMs: durationMs(settings.max_duration),
    maxLeasesPerRun: settings.max_leases_per_run,
    retentionMs: durationMs(settings.retention),
    openWaitMs: durationMs(settings.open_wait),
  };
}
