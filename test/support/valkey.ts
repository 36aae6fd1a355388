import { Redis } from 'ioredis';
import { freePort, scratchFolder, Started } from './processes.ts';
import { pathOf } from './programs.ts';

export class Valkey {
  process!: Started;
  readonly folder = scratchFolder();

  private constructor(
    readonly port: number,
    private readonly args: string[],
  ) {}

  static async start(args: string[] = [], port?: number) {
    const valkey = new Valkey(port ?? (await freePort()), args);
    await valkey.resume();
    return valkey;
  }

  get url() {
    return `redis://127.0.0.1:${this.port}`;
  }

  /** Starts it again on the same port and data. */
  async resume() {
    const base = [
      '--port',
      `${this.port}`,
      '--bind',
      '127.0.0.1',
      '--dir',
      this.folder,
      '--save',
      '',
      '--appendonly',
      'yes',
    ];
    this.process = new Started(pathOf('valkey'), [...base, ...this.args]);
    await this.process.until('Valkey was ready', () =>
      this.process.stdout.includes('Ready to accept connections'),
    );
  }

  stop() {
    return this.process.stop('SIGKILL');
  }

  async use<T>(work: (redis: Redis) => Promise<T>) {
    const redis = new Redis(this.url, { protocol: 2, retryStrategy: () => null });
    try {
      return await work(redis);
    } finally {
      redis.disconnect();
    }
  }

  keys(pattern = '*') {
    return this.use((redis) => redis.keys(pattern));
  }
}
