import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { expect, it } from 'vitest';

const ROOT = fileURLToPath(new URL('../..', import.meta.url));
const INDEX = 'docs/README.md';

const isMarkdown = (path: string) => path.endsWith('.md');

const DOCS_PAGES = readdirSync(join(ROOT, 'docs'), { recursive: true, encoding: 'utf8' })
  .filter(isMarkdown)
  .map((path) => join('docs', path));
const ALL_PAGES = [...readdirSync(ROOT).filter(isMarkdown), ...DOCS_PAGES];

interface Link {
  /** The linked file or folder, from the repository's root. */
  path: string;
  anchor: string | undefined;
}

/** A page without its fenced code blocks, in which a `#` starts a comment and not a heading. */
function readProse(page: string): string {
  return readFileSync(join(ROOT, page), 'utf8').replace(/^ *```.*?^ *```$/gms, '');
}

/** A page's links and images, except those that lead to another site. */
function relativeLinksOf(page: string): Link[] {
  return [...readProse(page).matchAll(/\]\(([^)\s]+)\)/g)]
    .map(([, target]) => target)
    .filter((target) => !URL.canParse(target))
    .map((target) => {
      const [path, anchor] = target.split('#');
      return { path: path === '' ? page : join(dirname(page), path), anchor };
    });
}

/** The anchors that GitHub gives a page's headings: lower case, no punctuation, and hyphens for spaces. */
function anchorsOf(page: string): string[] {
  return [...readProse(page).matchAll(/^#+ (.+)$/gm)].map(([, heading]) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_ -]/gu, '')
      .replaceAll(' ', '-'),
  );
}

function isBroken({ path, anchor }: Link): boolean {
  if (!existsSync(join(ROOT, path))) return true;
  return anchor !== undefined && !anchorsOf(path).includes(anchor);
}

it.each(ALL_PAGES)('every relative link and anchor in %s resolves', (page) => {
  expect(relativeLinksOf(page).filter(isBroken)).toEqual([]);
});

it('the index lists every page', () => {
  const listed = relativeLinksOf(INDEX).map(({ path }) => path);
  expect(DOCS_PAGES.filter((page) => page !== INDEX && !listed.includes(page))).toEqual([]);
});
