export const DEFAULT_PREFIX = 'sublet';

/** The names of all keys. The prefix is their hash tag, so a script may touch any of them, also on a cluster. */
export class Keys {
  readonly #tag: string;

  constructor(prefix: string) {
    this.#tag = `{${prefix}}`;
  }

  /** A hash: `version`, `state`, `body` and, for a run, `seen`. */
  record(id: string): string {
    return `${this.#tag}:record:${id}`;
  }

  /** A sorted set of ids, all with score 0. */
  index(name: string): string {
    return `${this.#tag}:index:${name}`;
  }

  /** A sorted set of tickets, by due time. */
  due(lane: string): string {
    return `${this.#tag}:due:${lane}`;
  }

  /** A sorted set of ids, by when they began to wait. */
  line(name: string): string {
    return `${this.#tag}:line:${name}`;
  }

  /** A count that expires. */
  tally(name: string): string {
    return `${this.#tag}:tally:${name}`;
  }

  /** The set of every lane that has been used. */
  get lanes(): string {
    return `${this.#tag}:lanes`;
  }

  get counters(): string {
    return `${this.#tag}:counters`;
  }

  /** A hash: `last`, `resumed`, and `acks`, which is written to have something to wait for. */
  get pulse(): string {
    return `${this.#tag}:pulse`;
  }

  get queuePrefix(): string {
    return `${this.#tag}:queue`;
  }
}

/**
 * Names one version of a record, in the due index and as its job's id. BullMQ drops a job whose id is
 * in use, so without the version a job that a dead worker holds would block its successor.
 */
export function ticketOf({ id, version }: { id: string; version: number }): string {
  return `${id}.${version}`;
}

/** A second job id for the same ticket. */
export function reminderOf(ticket: string): string {
  return `${ticket}.late`;
}

/** Takes a ticket or its reminder. */
export function parseTicket(ticket: string): { id: string; version: number } {
  const [id = '', version] = ticket.split('.');
  return { id, version: Number(version) };
}
