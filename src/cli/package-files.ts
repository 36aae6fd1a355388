import { readFileSync } from 'node:fs';

/** The files of the package that the command line reads. */
export const PACKAGE_FILES = {
  manifest: 'package.json',
  providerRelease: 'terraform-provider.json',
  providerBundle: 'dist/terraform-provider-sublet.cjs',
} as const;

/** Defined by the builds that make one file of the command line: the single executable and the action. */
declare const EMBEDDED_FILES: Readonly<Record<keyof typeof PACKAGE_FILES, string>> | undefined;

export function readPackageFile(file: keyof typeof PACKAGE_FILES): Buffer {
  if (typeof EMBEDDED_FILES === 'object') return Buffer.from(EMBEDDED_FILES[file]);
  return readFileSync(new URL(`../../${PACKAGE_FILES[file]}`, import.meta.url));
}

export function packageVersion(): string {
  return (JSON.parse(readPackageFile('manifest').toString()) as { version: string }).version;
}
