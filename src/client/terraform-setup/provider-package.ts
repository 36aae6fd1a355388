import { createHash } from 'node:crypto';
import { UsageError } from '../errors.ts';
import { readPackageFile } from '../package-files.ts';

/** The provider's address in a `required_providers` block. */
export const PROVIDER_SOURCE = 'sublet.internal/sublet/sublet';

/** The package that Terraform installs: a single file, which is the same on every platform. */
export interface ProviderPackage {
  readonly version: string;
  readonly fileName: string;
  readonly bundle: Buffer;
  /** The package's `h1:` hash, as written in `.terraform.lock.hcl`. */
  readonly hash: string;
}

export function readProviderPackage(): ProviderPackage {
  const { version, sha256 } = JSON.parse(readPackageFile('providerRelease').toString()) as {
    version: string;
    sha256: string;
  };
  const bundle = readPackageFile('providerBundle');
  // If the bytes of a version changed, a dependency lock file that names the version would fail even
  // `terraform init -upgrade`.
  if (createHash('sha256').update(bundle).digest('hex') !== sha256) {
    throw new UsageError(
      `The provider's bundle does not match version ${version}. Rebuild it after \`npm ci\`, or, ` +
        'if you changed its sources, give it a new version: npm run provider -- VERSION',
    );
  }
  // With `.cjs`, Node reads the file as CommonJS even below a package.json that says `"type": "module"`.
  const fileName = `terraform-provider-sublet_v${version}.cjs`;
  const hash = `h1:${createHash('sha256').update(`${sha256}  ${fileName}\n`).digest('base64')}`;
  return { version, fileName, bundle, hash };
}
