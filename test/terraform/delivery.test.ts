import { createHash } from 'node:crypto';
import { cpSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, it } from 'vitest';
import { bundleProvider } from '../../scripts/bundles.ts';
import { type InProcess, startInProcess } from '../support/daemon.ts';
import { codeBlocks, readDoc } from '../support/docs.ts';
import { mustRun, scratchFolder, Started } from '../support/processes.ts';
import { have, ROOT } from '../support/programs.ts';
import { baseConfig, runSublet, SECRETS, writeConfig } from '../support/sublet.ts';
import {
  ALL_CLIS,
  flat,
  haveClis,
  homeWithProvider,
  REQUIRE_SUBLET,
  Workspace,
} from '../support/terraform.ts';
import { Valkey } from '../support/valkey.ts';

const RELEASE = JSON.parse(readDoc('terraform-provider.json'));
const LOCK = '.terraform.lock.hcl';
const MAIN = `${REQUIRE_SUBLET}ephemeral "sublet_lease" "it" { role = "api" }\n`;

/** A Node that is only a shell around a shared library cannot be made into one file. */
const canBuildExecutables =
  process.env.CI === 'true' || readFileSync(process.execPath).includes('NODE_SEA_FUSE');

it('the bundle has the bytes that its version stands for, wherever it is built: else run `npm run provider -- VERSION`', () => {
  const elsewhere = scratchFolder();
  for (const part of [
    'src',
    'tsconfig.json',
    'package.json',
    'node_modules/@bufbuild/protobuf',
    'node_modules/@msgpack',
  ]) {
    cpSync(join(ROOT, part), join(elsewhere, part), { recursive: true });
  }
  writeFileSync(
    join(elsewhere, 'package.json'),
    JSON.stringify({ ...JSON.parse(readDoc('package.json')), version: '9.9.9' }),
  );
  for (const root of [ROOT, elsewhere])
    expect(createHash('sha256').update(bundleProvider(root)).digest('hex')).toBe(RELEASE.sha256);
});

it("the protocol's generated code is current: else run `npm run proto`", async () => {
  const out = scratchFolder();
  await mustRun('npm', ['run', '--silent', 'proto', '--', '--output', out], { cwd: ROOT });
  const generated = 'src/terraform/protocol/gen/tfplugin6.ts';
  expect(readFileSync(join(out, generated), 'utf8')).toBe(readDoc(generated));
});

describe('sublet terraform lock', () => {
  const OTHER =
    'provider "registry.terraform.io/hashicorp/null" {\n  version = "3.2.2"\n  hashes = [\n    "h1:other=",\n  ]\n}\n';
  const OLD =
    'provider "sublet.internal/sublet/sublet" {\n  version     = "0.0.1"\n  constraints = ">= 0.0.1"\n  hashes = [\n    "h1:old=",\n  ]\n}\n';

  async function locked(text: string) {
    const folder = scratchFolder();
    writeFileSync(join(folder, LOCK), text);
    const result = await runSublet(['terraform', 'lock', folder]);
    return { ...result, text: readFileSync(join(folder, LOCK), 'utf8') };
  }

  it('replaces an older entry, keeps its constraints, and touches nothing else', async () => {
    const { text } = await locked(`# A comment\n\n${OLD}\n${OTHER}`);
    expect(text.replace(/h1:\S{44}/, 'h1:old=').replace(RELEASE.version, '0.0.1')).toBe(
      `# A comment\n\n${OLD}\n${OTHER}`,
    );
    expect(text).toContain(`"${RELEASE.version}"`);
    expect(await locked(text)).toMatchObject({ text, stdout: expect.stringContaining('already locks') });
  });

  it('keeps other hashes of the same version, and the line endings of the file', async () => {
    expect((await locked(OLD.replace('"0.0.1"', `"${RELEASE.version}"`))).text.match(/h1:/g)).toHaveLength(2);
    const saved = `\uFEFF${OTHER.trimEnd().replaceAll('\n', '\r\n')}`;
    const { text } = await locked(saved);
    expect(text.startsWith(`${saved}\r\n\r\nprovider "sublet`)).toBe(true);
    expect(text).not.toMatch(/[^\r]\n/);
  });

  it('leaves a damaged file alone, and names a missing folder', async () => {
    for (const text of [OLD.slice(0, -3), `<<<<<<< ours\n${OLD}=======\n${OLD}>>>>>>> theirs\n`]) {
      expect(await locked(text)).toMatchObject({
        code: 1,
        text,
        stderr: expect.stringContaining('Mend it first'),
      });
    }
    expect(await runSublet(['terraform', 'lock', '/nowhere'])).toMatchObject({
      code: 1,
      stderr: 'sublet: /nowhere is not a folder.\n',
    });
  });
});

describe.skipIf(!haveClis())('the installed provider', () => {
  let broker: InProcess;
  beforeAll(async () => void (broker = await startInProcess(baseConfig())));
  afterAll(() => broker.stop());

  async function lockedWorkspace(cli, env: object) {
    const workspace = new Workspace(cli, { ...broker.clientEnv, ...env }).write('main.tf', MAIN);
    await runSublet(['terraform', 'lock'], {}, { cwd: workspace.folder });
    return workspace;
  }

  async function expectToWorkReadOnly(workspace: Workspace, flags = '') {
    const before = workspace.read(LOCK);
    const opens = (await broker.operations('open', 'api'))!;
    expect(flat(await workspace.must(`init -lockfile=readonly${flags}`))).not.toContain('Warning');
    await workspace.must('plan');
    expect([workspace.read(LOCK), await broker.operations('open', 'api')]).toEqual([before, opens + 1]);
  }

  it.for(ALL_CLIS)('has on macOS and Linux the one hash that lock writes, says %s', async (cli) => {
    const HOME = await homeWithProvider();
    const workspace = await lockedWorkspace(cli, { HOME });
    await expectToWorkReadOnly(workspace);

    const own = new Workspace(cli, { HOME }).write('main.tf', MAIN);
    const platforms = ['darwin_amd64', 'darwin_arm64', 'linux_amd64', 'linux_arm64'].map(
      (name) => `-platform=${name}`,
    );
    await own.must(`providers lock -fs-mirror=${HOME}/.terraform.d/plugins ${platforms.join(' ')}`);
    expect(own.read(LOCK).endsWith(`\n\n${workspace.read(LOCK)}`), own.read(LOCK)).toBe(true);
  });

  it("works from a mirror in the module's own folder, under a package of ES modules", async () => {
    const workspace = await lockedWorkspace('Terraform 1.15', { HOME: scratchFolder() });
    workspace.write('package.json', '{ "type": "module" }');
    await runSublet(['terraform', 'install', '--dir', 'terraform.d/plugins'], {}, { cwd: workspace.folder });
    await expectToWorkReadOnly(workspace);
  });

  it("works from a mirror that the docs' CLI configuration names, with a plugin cache", async () => {
    const mirror = join(scratchFolder(), 'a mirror');
    await runSublet(['terraform', 'install', '--dir', mirror]);
    const workspace = await lockedWorkspace('OpenTofu 1.11', {
      TF_CLI_CONFIG_FILE: 'cli.tfrc',
      TF_PLUGIN_CACHE_DIR: scratchFolder(),
    });
    const configuration = codeBlocks('docs/terraform/install.md', 'hcl').find((block) =>
      block.includes('provider_installation'),
    )!;
    await expectToWorkReadOnly(
      workspace.write('cli.tfrc', configuration.replace('/opt/terraform-mirror', mirror)),
    );
  });

  it('is upgraded as the docs say', async () => {
    const HOME = await homeWithProvider();
    const versions = join(HOME, '.terraform.d/plugins/sublet.internal/sublet/sublet');
    cpSync(join(versions, RELEASE.version), join(versions, '0.0.1'), { recursive: true });
    const workspace = new Workspace('Terraform 1.15', { HOME, ...broker.clientEnv });
    await workspace
      .write('main.tf', MAIN.replace('sublet/sublet"', 'sublet/sublet", version = "0.0.1"'))
      .init();
    await workspace.write('main.tf', MAIN).must('init -lockfile=readonly');
    expect(workspace.read(LOCK)).toContain('"0.0.1"');

    await runSublet(['terraform', 'lock', workspace.folder]);
    expect(flat(await workspace.must('init -lockfile=readonly'))).toContain(`v${RELEASE.version}`);
  });

  describe.skipIf(!canBuildExecutables)('as single executables', () => {
    let sublet: string;
    let withoutNode: { PATH: string; HOME: string };

    beforeAll(async () => {
      const folder = scratchFolder();
      await mustRun(join(ROOT, 'node_modules/.bin/tsx'), ['scripts/build-executables.ts', folder], {
        cwd: ROOT,
      });
      sublet = join(folder, 'sublet');
      withoutNode = { PATH: scratchFolder(), HOME: scratchFolder() };
      await mustRun(sublet, ['terraform', 'install'], { env: withoutNode });
    }, 180_000);

    it.for(ALL_CLIS)('serves %s without Node, under the same lock file', async (cli) => {
      const cache = join(scratchFolder(), 'cache');
      mkdirSync(cache);
      await expectToWorkReadOnly(await lockedWorkspace(cli, withoutNode));
      await expectToWorkReadOnly(await lockedWorkspace(cli, { ...withoutNode, TF_PLUGIN_CACHE_DIR: cache }));
    });

    it.skipIf(!have('valkey'))('the command line serves and runs exec without Node', async () => {
      const config = writeConfig(baseConfig({ store: (await Valkey.start()).url }));
      const serve = new Started(sublet, ['serve', '--config', config], {
        env: { ...withoutNode, ...SECRETS },
      });
      const SUBLET_ADDR = await serve.until('it listened', () => /http:\/\/[\d.:]+/.exec(serve.stdout)?.[0]);
      const env = { ...withoutNode, ...broker.clientEnv, SUBLET_ADDR };
      expect(
        await mustRun(sublet, ['exec', '--role', 'api', '--', '/bin/sh', '-c', 'echo ${API_TOKEN%%_*}'], {
          env,
        }),
      ).toBe('sbt\n');
    });
  });
});
