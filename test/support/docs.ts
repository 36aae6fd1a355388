import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { ROOT } from './programs.ts';

export function readDoc(page: string) {
  return readFileSync(join(ROOT, page), 'utf8');
}

/** The fenced blocks of one language in a page, so that tests run what the docs print. */
export function codeBlocks(page: string, language: string) {
  const blocks = [...readDoc(page).matchAll(/^```(\w*)\n(.*?)^```$/gms)];
  return blocks.filter((block) => block[1] === language).map((block) => block[2]);
}
