/** The stored format that this release reads and writes. */
export const FORMAT = 1;

export interface BaseRecord {
  readonly format: typeof FORMAT;
  readonly id: string;
  /** Rises with every save. A save names the version that it replaces. */
  readonly version: number;
  readonly createdAt: number;
  /** When the record next needs attention. Null if it waits for nothing. */
  readonly dueAt: number | null;
}
