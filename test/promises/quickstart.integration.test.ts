import { symlinkSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { expect, it } from 'vitest';
import { codeBlocks, readDoc } from '../support/docs.ts';
import { Postgres } from '../support/postgres.ts';
import { freePort, mustRun, scratchFolder, Started } from '../support/processes.ts';
import { haveStack } from '../support/stack.ts';
import { SUBLET } from '../support/sublet.ts';
import { postgresEnv } from '../support/terraform.ts';
import { Valkey } from '../support/valkey.ts';
import { Vault } from '../support/vault.ts';

it.skipIf(!haveStack())(
  "the quickstart's commands lead to a login, with nothing changed but the ports",
  async () => {
    const [vault, postgres, valkey, port] = await Promise.all([
      Vault.start(),
      Postgres.start(),
      Valkey.start(),
      freePort(),
    ]);
    const cwd = scratchFolder();
    symlinkSync(SUBLET, join(cwd, 'sublet'));
    const database = postgresEnv(postgres.port);
    const PATH = [cwd, vault.env.PATH, database.PATH].join(delimiter);
    const administrator = { cwd, env: { ...vault.env, ...database, PATH } };

    const [preparation, creation, revocation] = codeBlocks('docs/providers/vault.md', 'sql');
    await postgres.query(preparation);
    writeFileSync(join(cwd, 'creation.sql'), creation);
    writeFileSync(join(cwd, 'revocation.sql'), revocation);
    await mustRun(
      'sh',
      ['-ec', codeBlocks('docs/providers/vault.md', 'sh').at(-1)!.replace('5432', `${postgres.port}`)],
      administrator,
    );

    const config = readDoc('examples/sublet.yaml')
      .replace('8420', `${port}`)
      .replace('6379', `${valkey.port}`)
      .replace('http://127.0.0.1:8200', vault.address);
    writeFileSync(join(cwd, 'sublet.yaml'), config);
    const [serve, use] = codeBlocks('docs/getting-started/quickstart.md', 'sh');
    const broker = new Started('sh', ['-ec', serve], administrator);
    await broker.until('the broker listened', () => broker.stdout.includes('"listening"'));
    expect(broker.stdout).not.toMatch(/^(warning|error)/m);

    const env = { ...database, PATH, SUBLET_ADDR: `http://127.0.0.1:${port}` };
    expect(await mustRun('sh', ['-ec', use], { cwd, env })).toMatch(/session_user.*v-token-su-orders-/s);
    expect(await postgres.usersOf('orders')).toEqual([]);
  },
);
