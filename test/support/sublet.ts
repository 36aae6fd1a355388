// Runs the built `sublet` command, as a user would.
import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { stringify } from 'yaml';
import { Api, TOKENS } from './api.ts';
import { freePort, scratchFolder, Started } from './processes.ts';
import { ROOT } from './programs.ts';

export const SUBLET = join(ROOT, 'bin', 'sublet');

export const SECRETS = {
  LAPTOP_TOKEN: TOKENS.laptop,
  OPS_TOKEN: TOKENS.ops,
  STRANGER_TOKEN: TOKENS.stranger,
  SUBLET_SEALING_KEY: randomBytes(32).toString('base64'),
};

export const LAPTOP = [{ identity: 'laptop' }];

export const TOKEN_ROLE = {
  provider: 'token',
  with: { scopes: ['read', 'write'], audience: 'orders', ttl: '2s' },
  env: { API_TOKEN: 'token' },
  allow: LAPTOP,
  introspectors: [{ identity: 'ops' }],
};

export function baseConfig(overrides: object = {}) {
  return {
    listen: '127.0.0.1:0',
    store: 'memory',
    sealing_keys: [{ env: 'SUBLET_SEALING_KEY' }],
    identities: {
      laptop: { type: 'static', token: { env: 'LAPTOP_TOKEN' } },
      ops: { type: 'static', token: { env: 'OPS_TOKEN' } },
      stranger: { type: 'static', token: { env: 'STRANGER_TOKEN' } },
    },
    operators: [{ identity: 'ops' }],
    roles: { api: TOKEN_ROLE },
    ...overrides,
  };
}

export function writeConfig(config: object) {
  const path = join(scratchFolder(), 'sublet.yaml');
  writeFileSync(path, stringify(config));
  return path;
}

export function startSublet(args: string[], env: object = {}, options: object = {}) {
  return new Started(process.execPath, [SUBLET, ...args], { env: env as NodeJS.ProcessEnv, ...options });
}

export function runSublet(args: string[], env: object = {}, options: object = {}) {
  return startSublet(args, env, options).finished;
}

/** A `sublet serve` process that can be killed and started again at the same address. */
export class BrokerProcess extends Api {
  process!: Started;
  private earlierLogs = '';

  private constructor(
    address: string,
    readonly configFile: string,
    private readonly env: object,
  ) {
    super(address);
  }

  static async start(config: object, env: object = {}) {
    const listen = `127.0.0.1:${await freePort()}`;
    const broker = new BrokerProcess(`http://${listen}`, writeConfig({ ...config, listen }), {
      ...SECRETS,
      ...env,
    });
    await broker.resume();
    return broker;
  }

  get logs() {
    return this.earlierLogs + this.process.output;
  }

  /** The audit events on its stdout. */
  get audit() {
    const lines = this.logs.split('\n').slice(0, -1);
    return lines.filter((line) => line.startsWith('{"audit"')).map((line) => JSON.parse(line));
  }

  /** Runs an operator's command against it. */
  operate(...args: string[]) {
    return runSublet(args, { SUBLET_ADDR: this.address, SUBLET_TOKEN: TOKENS.ops });
  }

  /** What a client needs to use this broker. */
  get clientEnv() {
    return { SUBLET_ADDR: this.address, SUBLET_TOKEN: TOKENS.laptop };
  }

  async resume(env: object = {}) {
    this.earlierLogs += this.process?.output ?? '';
    this.process = startSublet(['serve', '--config', this.configFile], { ...this.env, ...env });
    await this.process.until('the broker listened', () => this.process.stdout.includes('"listening"'));
  }

  /** Writes its file anew, with the same address. */
  configure(config: object) {
    writeFileSync(this.configFile, stringify({ ...config, listen: new URL(this.address).host }));
  }

  kill() {
    return this.process.stop('SIGKILL');
  }
}
