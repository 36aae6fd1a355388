import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { packageVersion } from '../../src/client/package-files.ts';
import { fromPlainConfig } from '../../src/config/transfer.ts';
import { readInChildProcess } from '../../src/daemon/reader-process.ts';
import { deeplyNestedYaml, manyRoles } from '../support/large-configs.ts';
import { mustRun, scratchFolder } from '../support/processes.ts';
import { baseConfig, runSublet, SUBLET, writeConfig } from '../support/sublet.ts';

function read(path: string, options: object = {}, version = packageVersion()) {
  return readInChildProcess(
    { path, version, runningTypes: new Map() },
    { args: [SUBLET, 'read-config'], ...options },
  );
}

describe('the config reader', () => {
  it('hands over every role in order, and the secrets as it checked them', async () => {
    const roles = manyRoles(450);
    const secret = { file: 'token' };
    const identities = {
      laptop: { type: 'static', token: secret },
      ops: { type: 'static', token: { file: 'ops' } },
    };
    const path = writeConfig(baseConfig({ roles, identities, sealing_keys: undefined }));
    writeFileSync(join(dirname(path), 'token'), 'checked');
    writeFileSync(join(dirname(path), 'ops'), 'other');
    const plain = await read(path);
    writeFileSync(join(dirname(path), 'token'), 'rotated');

    const config = fromPlainConfig(path, plain, {});
    expect(config.roles.map(({ name, entry }) => [name, entry])).toEqual(Object.entries(roles));
    expect(config.staticIdentities[0].token).toBe('checked');
    expect(config.secretReader.readSecret(secret)).toBe('rotated');
  });

  it('is ended when it takes too much memory', async () => {
    const path = writeConfig({});
    writeFileSync(path, `x-a: [${'1,'.repeat(190_000)}]`);
    await expect(read(path, { maxHeapMib: 32 })).rejects.toThrow('takes more than 32 MiB of memory');
  });

  it('is ended when it takes too long', async () => {
    const path = join(scratchFolder(), 'pipe');
    await mustRun('mkfifo', [path]);
    await expect(read(path, { timeoutMs: 100 })).rejects.toThrow('was not read within 0.1 s');
  });

  it('refuses to read for a broker of another version', async () => {
    await expect(read(writeConfig(baseConfig()), {}, '0.0.1')).rejects.toThrow('Restart the broker');
  });
});

it.for(['serve', 'check', 'vault-setup'])('sublet %s refuses deep nesting', async (command) => {
  const path = writeConfig({});
  writeFileSync(path, deeplyNestedYaml());
  const { stderr } = await runSublet([command, '--config', path]);
  expect(stderr).toContain(`${path}:1: Lists and mappings must not be nested more than 64 levels deep`);
});
