// Builds `sublet` and `terraform-provider-sublet` as single executables, from the Node that runs this
// script and for its platform. The argument is the folder to put them in.
import { execFileSync } from 'node:child_process';
import {
  chmodSync,
  copyFileSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  rmSync,
  writeFileSync,
} from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { inject } from 'postject';
import { bundleProvider, bundleWithPackageFiles, ROOT } from './bundles.ts';

const FUSE = 'NODE_SEA_FUSE_fce680ab2cc467b6e072b8b5df1996b2';

async function buildExecutable(path: string, script: Uint8Array): Promise<void> {
  const cwd = mkdtempSync(join(tmpdir(), 'sublet-'));
  try {
    // Relative names, since the script's name ends up in the executable.
    const config = { main: 'main.cjs', output: 'blob', disableExperimentalSEAWarning: true };
    writeFileSync(join(cwd, 'main.cjs'), script);
    writeFileSync(join(cwd, 'sea.json'), JSON.stringify(config));
    execFileSync(process.execPath, ['--experimental-sea-config', 'sea.json'], { cwd, stdio: 'pipe' });

    rmSync(path, { force: true });
    copyFileSync(process.execPath, path);
    chmodSync(path, 0o755);
    const isMac = process.platform === 'darwin';
    if (isMac) execFileSync('codesign', ['--remove-signature', path]);
    await inject(path, 'NODE_SEA_BLOB', readFileSync(join(cwd, 'blob')), {
      sentinelFuse: FUSE,
      machoSegmentName: 'NODE_SEA',
    });
    if (isMac) execFileSync('codesign', ['--sign', '-', path]);
    console.log(`Built ${path}`);
  } finally {
    rmSync(cwd, { recursive: true });
  }
}

if (!readFileSync(process.execPath).includes(FUSE)) {
  console.error(
    `${process.execPath} keeps Node in a shared library, so it cannot become one file. Use a build from nodejs.org.`,
  );
  process.exit(1);
}

const folder = resolve(process.argv[2] ?? join(ROOT, 'executables'));
mkdirSync(folder, { recursive: true });
await buildExecutable(join(folder, 'terraform-provider-sublet'), bundleProvider());
await buildExecutable(join(folder, 'sublet'), bundleWithPackageFiles('src/cli/main.ts'));
