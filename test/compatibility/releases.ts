// The earlier releases that today's code must work with. Every test in this folder runs once for each of them.
import { join } from 'node:path';
import { PROGRAMS_FOLDER, ROOT } from '../support/programs.ts';

/** To hold later changes to a new release, add the release's commit here. */
const RELEASE_COMMITS = ['a8d191d95fd802382aa2638612dcc5aa743365b5'];

/** A built checkout of Sublet. */
export interface Build {
  /** For the titles of tests. */
  name: string;
  root: string;
  /** The path of the `sublet` command. */
  sublet: string;
}

function buildAt(name: string, root: string): Build {
  return { name, root, sublet: join(root, 'bin', 'sublet') };
}

export const TODAY = buildAt('today', ROOT);

/** `build-releases.ts` builds these before the release suite starts. */
export const RELEASES = RELEASE_COMMITS.map((commit) => ({
  commit,
  ...buildAt(commit.slice(0, 7), join(PROGRAMS_FOLDER, `sublet-${commit}`)),
}));
