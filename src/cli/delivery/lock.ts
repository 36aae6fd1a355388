import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../output.ts';
import { PROVIDER_SOURCE, type ProviderPackage, providerPackage } from './provider-package.ts';
import { replaceFile } from './replace-file.ts';

const OPENING = `^[ \\t]*provider[ \\t]+"${PROVIDER_SOURCE.replaceAll('.', '\\.')}"`;

/** Terraform writes these files, and an entry holds no braces of its own. */
const ENTRY = new RegExp(`${OPENING}[ \\t]*\\{[^{}]*^[ \\t]*\\}`, 'm');

/** Keeps the constraints, and for the same version any hash that `terraform providers lock` has added. */
function entryFor({ version, hash }: ProviderPackage, old: string): string {
  const field = (name: string): string | undefined =>
    new RegExp(`^\\s*${name}\\s*=\\s*"([^"]*)"`, 'm').exec(old)?.[1];
  const constraints = field('constraints');
  const kept = field('version') === version ? (old.match(/(?<=")(h1|zh):[^"]+(?=")/g) ?? []) : [];
  return [
    `provider "${PROVIDER_SOURCE}" {`,
    ...(constraints
      ? [`  version     = "${version}"`, `  constraints = "${constraints}"`]
      : [`  version = "${version}"`]),
    '  hashes = [',
    ...[...new Set([hash, ...kept])].toSorted().map((each) => `    "${each}",`),
    '  ]',
    '}',
  ].join('\n');
}

/** Every byte outside the entry stays as it is. */
function withEntry(text: string, provider: ProviderPackage, path: string): string {
  const newline = text.includes('\r\n') ? '\r\n' : '\n';
  const old = ENTRY.exec(text)?.[0];
  const entry = entryFor(provider, old ?? '').replaceAll('\n', newline);
  if (/^(<{7}|>{7}) /m.test(text) || (old === undefined && new RegExp(OPENING, 'm').test(text))) {
    throw new UsageError(`${path} has a merge conflict or a malformed entry. Mend it first.`);
  }
  if (old !== undefined) return text.replace(ENTRY, () => entry);
  const gap = text === '' ? '' : text.endsWith('\n') ? newline : newline + newline;
  return text + gap + entry + newline;
}

/** Returns a line that says what was done. */
export function lockProvider(folder: string): string {
  if (!statSync(folder, { throwIfNoEntry: false })?.isDirectory())
    throw new UsageError(`${folder} is not a folder.`);
  const provider = providerPackage();
  const path = join(folder, '.terraform.lock.hcl');
  const exists = existsSync(path);
  const text = exists ? readFileSync(path, 'utf8') : '';
  const bom = text.startsWith('\uFEFF') ? '\uFEFF' : '';
  const next = bom + withEntry(text.slice(bom.length), provider, path);
  if (next === text) return `${path} already locks ${PROVIDER_SOURCE} at ${provider.version}.`;
  // Several root modules may share one lock file through links.
  replaceFile(exists ? realpathSync(path) : path, next, exists ? statSync(path).mode : 0o644);
  return `Locked ${PROVIDER_SOURCE} at ${provider.version} in ${path}.`;
}
