import { readFileSync } from 'node:fs';
import type { App } from './services.ts';

const TYPES = {
  'index.html': 'text/html',
  'main.js': 'text/javascript',
  'style.css': 'text/css',
  'icon.svg': 'image/svg+xml',
};
type ConsoleFile = keyof typeof TYPES;

/** Defined by the build of the single executable. */
declare const EMBEDDED_CONSOLE: Readonly<Record<ConsoleFile, string>> | undefined;

const POLICY = [
  "default-src 'none'",
  "script-src 'self'",
  "style-src 'self'",
  "img-src 'self'",
  "connect-src 'self'",
  "base-uri 'none'",
  "form-action 'none'",
  "frame-ancestors 'none'",
  "require-trusted-types-for 'script'",
  "trusted-types 'none'",
];

const HEADERS = {
  'content-security-policy': POLICY.join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
};

function read(file: ConsoleFile): string {
  if (typeof EMBEDDED_CONSOLE === 'object') return EMBEDDED_CONSOLE[file];
  return readFileSync(new URL(`../../dist/console/${file}`, import.meta.url), 'utf8');
}

/** The files hold no data. The page gets that from the API, with an operator's token. */
export function registerConsoleRoutes(app: App): void {
  const schema = { hide: true };
  for (const file of Object.keys(TYPES) as ConsoleFile[]) {
    let content: string | undefined;
    app.get(file === 'index.html' ? '/ui' : `/ui/${file}`, { schema }, async (_request, reply) =>
      reply
        .headers(HEADERS)
        .type(`${TYPES[file]}; charset=utf-8`)
        .send((content ??= read(file))),
    );
  }
  // Relative, like every address in the page, so that a proxy may add a prefix.
  app.get('/ui/', { schema }, async (_request, reply) => reply.redirect('../ui'));
}
