import { readFileSync } from 'node:fs';
import { fileURLToPath } from 'node:url';
import { buildSync } from 'esbuild';

export const ROOT = fileURLToPath(new URL('..', import.meta.url));

/** To a shell the second line is commands, and to Node a string and a comment. */
function launcher(root: string): string {
  const lines = readFileSync(`${root}/src/terraform/launcher.sh`, 'utf8').split(/\r?\n/);
  return `#!/bin/sh\n':' //; ${lines.filter((line) => line !== '' && !line.startsWith('#')).join('; ')}`;
}

/** The Terraform provider as one file. The same sources and lock file give the same bytes anywhere. */
export function bundleProvider(root = ROOT): Uint8Array {
  const { outputFiles } = buildSync({
    absWorkingDir: root,
    entryPoints: ['src/terraform/main.ts'],
    bundle: true,
    platform: 'node',
    format: 'cjs',
    target: 'node20.19',
    mainFields: ['module', 'main'],
    // Without comments and layout, an edit to those needs no new version. Names are kept,
    // since minified ones are handed out by how often letters occur anywhere in the sources.
    minifyWhitespace: true,
    minifySyntax: true,
    lineLimit: 200,
    banner: { js: launcher(root) },
    write: false,
  });
  return outputFiles[0]!.contents;
}
