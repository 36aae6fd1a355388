import { readFileSync } from 'node:fs';

/**
 * The files of Sublet's own npm package that are read at run time, by their paths from the package's root.
 */
export const PACKAGE_FILES = {
  manifest: 'package.json',
  providerRelease: 'terraform-provider.json',
  providerBundle: 'dist/terraform-provider-sublet.cjs',
} as const;

/**
 * The contents of those files. Defined only in the single executable and the action, which have no package.
 */
declare const EMBEDDED_FILES: Readonly<Record<keyof typeof PACKAGE_FILES, string>> | undefined;

export function readPackageFile(file: keyof typeof PACKAGE_FILES): Buffer {
  if (typeof EMBEDDED_FILES === 'object') return Buffer.from(EMBEDDED_FILES[file]);
  // This code runs from src/client, dist/client or dist/bin, each of which is two folders below the root.
  return readFileSync(new URL(`../../${PACKAGE_FILES[file]}`, import.meta.url));
}

export function packageVersion(): string {
  return (JSON.parse(readPackageFile('manifest').toString()) as { version: string }).version;
}
