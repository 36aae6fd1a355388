// Finds the real programs that the tests, the demo and the benchmarks run, or installs them from conda-forge.
import { spawnSync } from 'node:child_process';
import { accessSync, constants, existsSync, mkdirSync, realpathSync, rmSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';

export const ROOT = fileURLToPath(new URL('../..', import.meta.url));

/** `pinnedOnly` marks a program of which the very version is under test. `from` is for what conda-forge lacks. */
const PROGRAMS = {
  vault: { spec: 'vault=2.0.1', file: 'vault' },
  valkey: { spec: 'valkey-server=9.1.0', file: 'valkey-server' },
  redis: { spec: 'redis-server=7.0.10', file: 'redis-server', pinnedOnly: true },
  postgres: { spec: 'postgresql=18.6', file: 'postgres', sibling: 'initdb' },
  terraform: { spec: 'terraform=1.15.5', file: 'terraform', pinnedOnly: true },
  oldTerraform: { spec: 'terraform=1.10.3', file: 'terraform', pinnedOnly: true },
  tofu: { spec: 'opentofu=1.11.5', file: 'tofu', pinnedOnly: true },
  actionlint: { spec: 'actionlint=1.7.12', file: 'actionlint' },
  prometheus: {
    spec: 'prometheus',
    file: 'prometheus',
    folder: 'usr/bin',
    sibling: 'promtool',
    from: 'debian',
  },
  chromium: { spec: 'chromium', file: 'chromium', from: 'path' },
  helm: { spec: 'kubernetes-helm=4.2.0', file: 'helm' },
  kubeApiServer: { spec: 'kubernetes-server=1.34.3', file: 'kube-apiserver' },
  kubectl: { spec: 'kubernetes-client=1.34.3', file: 'kubectl', pinnedOnly: true },
  etcd: { spec: 'etcd=3.4.16', file: 'etcd', pinnedOnly: true },
  compose: { spec: 'docker-compose=5.5.1', file: 'docker-compose', pinnedOnly: true },
  moto: { spec: 'moto=5.1.22', also: ['flask', 'flask-cors'], file: 'moto_server', pinnedOnly: true },
  postgresProvider: { spec: 'terraform-provider-postgresql=1.26.0', folder: 'plugins', pinnedOnly: true },
  vaultProvider: { spec: 'terraform-provider-vault=5.9.0', folder: 'plugins', pinnedOnly: true },
};
export type Program = keyof typeof PROGRAMS;
export const ALL_PROGRAMS = Object.keys(PROGRAMS) as Program[];

const INSTALLERS = ['micromamba', 'mamba', 'conda'];

function onPath(file: string) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, file))
    .find((path) => {
      try {
        accessSync(path, constants.X_OK);
        return true;
      } catch {
        return false;
      }
    });
}

function prefixOf(program: Program) {
  return join(ROOT, '.programs', PROGRAMS[program].spec.replace('=', '-'));
}

function locate(program: Program) {
  const { file = '', folder = 'bin', sibling, pinnedOnly } = PROGRAMS[program] as any;
  const found = pinnedOnly ? undefined : onPath(file);
  const real = found && realpathSync(found);
  if (found && !sibling) return found;
  if (real && existsSync(join(dirname(real), sibling))) return real;
  // The marker is written last, so an interrupted install does not count.
  return existsSync(join(prefixOf(program), 'installed')) ? join(prefixOf(program), folder, file) : undefined;
}

export function have(...programs: Program[]) {
  return programs.every((program) => locate(program) !== undefined);
}

export function pathOf(program: Program) {
  const path = locate(program);
  if (!path) throw new Error(missingNotice([program]));
  return path;
}

function install(installer: string, program: Program) {
  const { spec, also = [] } = PROGRAMS[program] as any;
  const prefix = prefixOf(program);
  console.error(`Installing ${spec} from conda-forge into .programs/`);
  rmSync(prefix, { recursive: true, force: true });
  const args = [
    'create',
    '--yes',
    '--quiet',
    '--prefix',
    prefix,
    '--override-channels',
    '--channel',
    'conda-forge',
    spec,
    ...also,
  ];
  const result = spawnSync(installer, args, { encoding: 'utf8', timeout: 10 * 60_000 });
  if (result.status === 0) writeFileSync(join(prefix, 'installed'), '');
  else console.error(`Could not install ${spec}:\n${result.stderr}`);
}

/** Only unpacked, so that it needs no root and starts no service. */
function unpackFromDebian(program: Program) {
  const [{ spec }, cwd] = [PROGRAMS[program], prefixOf(program)];
  console.error(`Unpacking Debian's ${spec} into .programs/`);
  rmSync(cwd, { recursive: true, force: true });
  mkdirSync(cwd, { recursive: true });
  const script = `apt-get download ${spec} && dpkg-deb --extract *.deb . && rm *.deb && touch installed`;
  const result = spawnSync('sh', ['-c', script], { cwd, encoding: 'utf8', timeout: 10 * 60_000 });
  if (result.status !== 0) console.error(`Could not unpack ${spec}:\n${result.stderr}`);
}

/** Returns the programs that are still missing. */
export function provide(programs: Program[]) {
  const installer = INSTALLERS.map(onPath).find(Boolean);
  for (const program of programs.filter((each) => !have(each))) {
    const { from } = PROGRAMS[program] as any;
    if (from === 'debian' && onPath('apt-get')) unpackFromDebian(program);
    if (!from && installer) install(installer, program);
  }
  return programs.filter((program) => !have(program));
}

export function missingNotice(missing: Program[]) {
  return [
    `These programs are missing: ${missing.map((program) => PROGRAMS[program].spec).join(', ')}.`,
    `Put one of ${INSTALLERS.join(', ')} on PATH, and they are installed from conda-forge into .programs/.`,
    'Your own vault, valkey-server and postgres (with initdb) on PATH are used as they are.',
    'chromium, and off Debian also prometheus (with promtool), must be on PATH.',
  ].join('\n');
}
