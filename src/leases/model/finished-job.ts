import type { BaseRecord } from './record.ts';

/**
 * A CI job, or a group of jobs such as a pipeline, that a webhook has reported as finished.
 * While this record exists, the job's tokens begin no runs.
 */
export interface FinishedJob extends BaseRecord {
  readonly kind: 'job';
  /** `ending` while the job's runs are being ended, and then `ended`. */
  readonly state: 'ending' | 'ended';
  /** When the record is removed. By then every token of the job is too old to be accepted. */
  readonly keepUntil: number;
}
