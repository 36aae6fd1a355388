// Asks Postgres, and never Sublet, what has become of each login that a client received.
import type { Login, Postgres } from '../support/postgres.ts';

export class Judge {
  readonly delivered = new Map<string, Login>();
  readonly refusedUnderLiveRun = new Set<string>();
  readonly workedAfterRevoked = new Set<string>();
  /** Tries under a live run that Postgres accepted. */
  accepted = 0;

  constructor(private readonly postgres: Postgres) {}

  private async verdict(login: Login) {
    try {
      await (await this.postgres.connect(login)).end();
      return 'accepted';
    } catch (error) {
      return ['28P01', '28000'].includes(error.code) ? 'refused' : 'no answer';
    }
  }

  noteDelivery(login: Login) {
    this.delivered.set(login.username, login);
  }

  async expectAlive(login: Login) {
    const verdict = await this.verdict(login);
    if (verdict === 'accepted') this.accepted += 1;
    if (verdict === 'refused') this.refusedUnderLiveRun.add(login.username);
  }

  async expectRevoked(login: Login) {
    if ((await this.verdict(login)) === 'accepted') this.workedAfterRevoked.add(login.username);
  }

  /** For when every run is over. A delivered login whose user is gone needs no try. */
  async leftOver(roles: string[]) {
    const users = (await Promise.all(roles.map((role) => this.postgres.usersOf(role)))).flat();
    const stillWorking: string[] = [];
    for (const login of users.flatMap((user) => this.delivered.get(user) ?? []))
      if ((await this.verdict(login)) !== 'refused') stillWorking.push(login.username);
    return { stillWorking, neverReceived: users.filter((user) => !this.delivered.has(user)) };
  }
}
