import { readFileSync } from 'node:fs';
import { getAsset, isSea } from 'node:sea';

/** The files of the package that the command line reads. A single executable carries them inside. */
export const PACKAGE_FILES = {
  manifest: 'package.json',
  providerRelease: 'terraform-provider.json',
  providerBundle: 'dist/terraform-provider-sublet.cjs',
} as const;

export function readPackageFile(file: keyof typeof PACKAGE_FILES): Buffer {
  const name = PACKAGE_FILES[file];
  return isSea() ? Buffer.from(getAsset(name)) : readFileSync(new URL(`../../${name}`, import.meta.url));
}

export function packageVersion(): string {
  return (JSON.parse(readPackageFile('manifest').toString()) as { version: string }).version;
}
