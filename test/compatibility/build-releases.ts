// Builds each earlier release from the repository's history, once. It needs the npm registry.
import { existsSync, mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { NPM_ENV, QUICK_INSTALL } from '../support/npm.ts';
import { cleanUp, mustRun, run, scratchFolder } from '../support/processes.ts';
import { ROOT } from '../support/programs.ts';
import { RELEASES } from './releases.ts';

async function checkOut(commit: string, folder: string) {
  const archive = join(scratchFolder(), 'release.tar');
  const { code, stderr } = await run('git', ['archive', '--output', archive, commit], {
    cwd: ROOT,
    env: NPM_ENV,
  });
  if (code !== 0) {
    throw new Error(
      `The release ${commit} is not in this checkout's history, so it cannot be built. ` +
        `In a shallow clone, run "git fetch --unshallow" first. git said: ${stderr.trim()}`,
    );
  }
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  await mustRun('tar', ['-xf', archive], { cwd: folder });
}

export default async function buildReleases() {
  try {
    for (const { commit, name, root } of RELEASES) {
      // The marker is written last, so an interrupted build does not count.
      const marker = join(root, 'installed');
      if (existsSync(marker)) continue;
      console.error(`Building the release ${name} into .programs/`);
      await checkOut(commit, root);
      await mustRun('npm', ['ci', '--include=dev', '--ignore-scripts', ...QUICK_INSTALL], {
        cwd: root,
        env: NPM_ENV,
      });
      await mustRun('npm', ['run', 'build'], { cwd: root, env: NPM_ENV });
      writeFileSync(marker, '');
    }
  } catch (error) {
    await cleanUp();
    throw error;
  }
}
