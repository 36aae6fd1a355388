// There is no Docker engine here, so local processes stand in for the containers, with the same files.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { beforeAll, describe, expect, it } from 'vitest';
import { parse } from 'yaml';
import { codeBlocks, readDoc } from '../support/docs.ts';
import { Postgres } from '../support/postgres.ts';
import { mustRun, scratchFolder } from '../support/processes.ts';
import { have, pathOf, ROOT } from '../support/programs.ts';
import { promtool } from '../support/prometheus.ts';
import { haveStack } from '../support/stack.ts';
import { BrokerProcess, runSublet } from '../support/sublet.ts';
import { Valkey } from '../support/valkey.ts';
import { Vault } from '../support/vault.ts';

describe.skipIf(!have('compose'))('docker-compose.yml', () => {
  let services: any;
  beforeAll(async () => {
    ({ services } = JSON.parse(
      await mustRun(pathOf('compose'), ['config', '--format', 'json'], { cwd: ROOT }),
    ));
  });

  /** The file that a container finds at this path. */
  function hostPath(service: string, path: string) {
    const { source, target } = services[service].volumes.find((volume) => path.startsWith(volume.target));
    return join(source, path.slice(target.length));
  }
  const readIn = (service: string, path: string) => readFileSync(hostPath(service, path), 'utf8');

  it('publishes ports on loopback only, and mounts only files that exist', () => {
    const all = Object.values<any>(services);
    expect(new Set(all.flatMap(({ ports = [] }) => ports.map((port) => port.host_ip)))).toEqual(
      new Set(['127.0.0.1']),
    );
    const binds = all.flatMap(({ volumes = [] }) => volumes.filter(({ type }) => type === 'bind'));
    expect(binds.filter(({ source }) => !existsSync(source))).toEqual([]);
  });

  it('has the policies that vault-setup prints, and the statements that the docs do', async () => {
    const { stdout } = await runSublet([
      'vault-setup',
      '--config',
      hostPath('sublet', '/etc/sublet/sublet.yaml'),
    ]);
    expect(readIn('vault-setup', '/setup/policies.sh')).toBe(stdout);
    const statements = ['postgres.sql', 'vault/creation.sql', 'vault/revocation.sql'].map((name) =>
      readDoc(`deploy/compose/${name}`),
    );
    expect(statements).toEqual(codeBlocks('docs/providers/vault.md', 'sql'));
  });

  it.skipIf(!have('prometheus'))("has a configuration that passes Prometheus's check", async () => {
    const cwd = scratchFolder();
    for (const name of ['prometheus.yml', 'alerts.yaml'])
      writeFileSync(join(cwd, name), readIn('prometheus', `/etc/prometheus/${name}`));
    expect(await mustRun(promtool(), ['check', 'config', 'prometheus.yml'], { cwd })).toMatch(
      /SUCCESS: \d+ rules found/,
    );
  });

  it.skipIf(!haveStack())('leads to a working lease, also when its set-up runs twice', async () => {
    const [vault, postgres, valkey] = await Promise.all([
      Vault.start(),
      Postgres.start(),
      Valkey.start(services.valkey.command.slice(1)),
    ]);
    await postgres.query(
      readIn('postgres', '/docker-entrypoint-initdb.d/postgres.sql'),
      undefined,
      services.postgres.environment.POSTGRES_DB,
    );
    const {
      entrypoint: [shell, script],
      environment,
    } = services['vault-setup'];
    expect(environment.VAULT_TOKEN).toBe(services.vault.environment.VAULT_DEV_ROOT_TOKEN_ID);
    const env = { ...environment, ...vault.env, POSTGRES_ADDRESS: `127.0.0.1:${postgres.port}` };
    for (let count = 0; count < 2; count++) await mustRun(shell, [hostPath('vault-setup', script)], { env });

    const config = readIn('sublet', '/etc/sublet/sublet.yaml')
      .replace('redis://valkey:6379', valkey.url)
      .replace('http://vault:8200', vault.address);
    const broker = await BrokerProcess.start(parse(config), services.sublet.environment);
    const run = await broker.begin({}, services.sublet.environment.LAPTOP_TOKEN);
    const { data } = await run.open('orders-db');
    expect(await postgres.accepts(data)).toBe(true);
    await run.end();
    expect(await postgres.accepts(data)).toBe(false);
  });
});
