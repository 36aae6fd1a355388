import { readFileSync, rmSync } from 'node:fs';
import { homedir } from 'node:os';
import { dirname, join, resolve } from 'node:path';
import { isSea } from 'node:sea';
import { UsageError } from '../output.ts';
import { PROVIDER_SOURCE, providerPackage } from './provider-package.ts';
import { replaceFile } from './replace-file.ts';

/** All of them, so that a mirror can be shared, and a Terraform under emulation finds its own. */
const PLATFORMS = ['darwin_amd64', 'darwin_arm64', 'linux_amd64', 'linux_arm64'];

export interface InstallOptions {
  readonly dir?: string;
  readonly executable?: string;
}

function readExecutable(path: string): Buffer {
  try {
    return readFileSync(path);
  } catch (error) {
    const code = (error as NodeJS.ErrnoException).code;
    throw new UsageError(
      `Cannot read the provider's single executable ${path} (${code}). Name it with --executable.`,
    );
  }
}

/** Returns a line that says what was done. Other versions stay, for lock files that still name them. */
export function installProvider(options: InstallOptions): string {
  const { version, fileName, bundle } = providerPackage();
  // Terraform and OpenTofu both look here unless their CLI configuration says otherwise.
  const mirror = resolve(options.dir ?? join(homedir(), '.terraform.d', 'plugins'));
  const folder = join(mirror, PROVIDER_SOURCE, version);
  const executable =
    options.executable ??
    (isSea() ? join(dirname(process.execPath), 'terraform-provider-sublet') : undefined);

  // The bundle's launcher looks for this file.
  const beside = join(folder, `${process.platform}_${process.arch === 'x64' ? 'amd64' : process.arch}.bin`);
  if (executable !== undefined) replaceFile(beside, readExecutable(executable), 0o755);
  // A draft inside a platform's folder would count in the package's hash.
  for (const platform of PLATFORMS) replaceFile(join(folder, platform, fileName), bundle, 0o755, folder);
  if (executable === undefined) rmSync(beside, { force: true });

  const form = executable === undefined ? 'It runs on the node in PATH.' : 'It runs as a single executable.';
  return `Installed ${PROVIDER_SOURCE} ${version} in ${mirror}. ${form}`;
}
