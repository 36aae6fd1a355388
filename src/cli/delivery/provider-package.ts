import { createHash } from 'node:crypto';
import { UsageError } from '../output.ts';
import { readPackageFile } from '../package-files.ts';

export const PROVIDER_SOURCE = 'sublet.internal/sublet/sublet';

/** What Terraform installs: one file, the same on every platform. */
export interface ProviderPackage {
  readonly version: string;
  readonly fileName: string;
  readonly bundle: Buffer;
  /** As `.terraform.lock.hcl` has it. */
  readonly hash: string;
}

export function providerPackage(): ProviderPackage {
  const { version, sha256 } = JSON.parse(readPackageFile('providerRelease').toString()) as {
    version: string;
    sha256: string;
  };
  const bundle = readPackageFile('providerBundle');
  // Other bytes under a version that a lock file knows would break even `init -upgrade`.
  if (createHash('sha256').update(bundle).digest('hex') !== sha256) {
    throw new UsageError(
      `The provider's bundle is not the one of version ${version}. Build it after \`npm ci\`, or, ` +
        'if you changed its sources, give it a new version: npm run provider -- VERSION',
    );
  }
  // `.cjs` keeps Node from reading it as a module under someone's `"type": "module"`.
  const fileName = `terraform-provider-sublet_v${version}.cjs`;
  const hash = `h1:${createHash('sha256').update(`${sha256}  ${fileName}\n`).digest('base64')}`;
  return { version, fileName, bundle, hash };
}
