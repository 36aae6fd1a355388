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
  /**
   * The state under which it is filed in the indexes by state. The first release has no such indexes: it writes
   * no such field, and carries one over unchanged, so this is true of the indexes whichever release saved last.
   */
  readonly filedAs?: string | undefined;
}
