import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { type BuildOptions, buildSync } from 'esbuild';
import { type PACKAGE_FILES, packageVersion, readPackageFile } from '../src/cli/package-files.ts';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** To a shell the second line is commands, and to Node a string and a comment. */
function launcher(root: string): string {
  const lines = readFileSync(`${root}/src/terraform/launcher.sh`, 'utf8').split(/\r?\n/);
  return `#!/bin/sh\n':' //; ${lines.filter((line) => line !== '' && !line.startsWith('#')).join('; ')}`;
}

/** The same sources and lock file give the same bytes anywhere. */
function bundle(root: string, entry: string, options: BuildOptions): Uint8Array {
  const { outputFiles } = buildSync({
    absWorkingDir: root,
    entryPoints: [entry],
    bundle: true,
    platform: 'node',
    format: 'cjs',
    target: 'node20.19',
    // Without comments and layout, an edit to those changes no byte. Names are kept, since minified ones
    // are handed out by how often letters occur anywhere in the sources.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    ...options,
    write: false,
  });
  return outputFiles[0]!.contents;
}

export function bundleProvider(root = ROOT): Uint8Array {
  return bundle(root, 'src/terraform/main.ts', {
    mainFields: ['module', 'main'],
    banner: { js: launcher(root) },
  });
}

export function consoleFiles(): Record<string, string> {
  const script = bundle(ROOT, 'src/console/main.ts', {
    platform: 'browser',
    format: 'esm',
    target: 'es2022',
  });
  const copied = ['index.html', 'style.css', 'icon.svg'].map((name) => [
    name,
    readFileSync(`${ROOT}/src/console/${name}`, 'utf8'),
  ]);
  return { ...Object.fromEntries(copied), 'main.js': Buffer.from(script).toString() };
}

/** For a command line that runs outside the package, and so carries the package's files inside. */
export function bundleWithPackageFiles(entry: string): Uint8Array {
  const files: Record<keyof typeof PACKAGE_FILES, string> = {
    manifest: JSON.stringify({ version: packageVersion() }),
    providerRelease: readPackageFile('providerRelease').toString(),
    providerBundle: Buffer.from(bundleProvider()).toString(),
  };
  return bundle(ROOT, entry, {
    define: {
      EMBEDDED_FILES: JSON.stringify(files),
      EMBEDDED_CONSOLE: JSON.stringify(consoleFiles()),
      'import.meta.url': 'undefined',
    },
  });
}
