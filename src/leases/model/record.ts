/** The version of the stored format that this release reads and writes. */
export const FORMAT = 1;

/**
 * The fields that every record has. A record is stored as JSON, so renaming a field of any record type
 * changes the stored format. Times are milliseconds since the epoch.
 */
export interface BaseRecord {
  readonly format: typeof FORMAT;
  readonly id: string;
  /** Rises by one with every save. A save fails if another writer has changed the version meanwhile. */
  readonly version: number;
  readonly createdAt: number;
  /** When the record's next wake-up is due. Null if the record has no timed work ahead. */
  readonly dueAt: number | null;
}
