// Parses a YAML or JSON file, and reports each issue in it with the file's name and the line.
import {
  type Document,
  isAlias,
  isMap,
  isNode,
  isScalar,
  isSeq,
  LineCounter,
  parseDocument,
  visit,
} from 'yaml';
import type { ConfigIssue, ConfigPath } from '../providers/settings.ts';
import { readText, UnreadableFileError } from './text.ts';

const MAX_FILE_KIB = 4 * 1024;
const MAX_ALIAS_COUNT = 100_000;
const MAX_REPORTED_ISSUES = 20;
const NO_BREAK_SPACE = /[\u00A0\u2007\u202F]/;

/** The configuration cannot be used. The message has one line for each issue: `FILE:LINE: KEY cause`. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
}

/** A parsed file that can still find the line of each of its values. */
export interface ConfigDocument {
  readonly file: string;
  readonly value: unknown;
  /** Throws a `ConfigError` that lists the issues. Does nothing if there are none. */
  refuse(issues: readonly ConfigIssue[]): void;
}

/** A message about the text at an offset in the file. */
interface Diagnostic {
  readonly offset: number;
  readonly message: string;
}

/** A value of a mapping or an item of a list, with the offset of its key or of the item. */
interface Child {
  readonly node: unknown;
  readonly offset: number | undefined;
}

/** Looks up a key or an index in a YAML node, following aliases and `<<` merges. */
function findChild(document: Document, parent: unknown, key: string | number): Child | undefined {
  const node = isAlias(parent) ? parent.resolve(document) : parent;
  if (isSeq(node)) {
    const item = node.items[Number(key)];
    return isNode(item) ? { node: item, offset: item.range?.[0] } : undefined;
  }
  if (!isMap(node)) return undefined;
  const merged: unknown[] = [];
  for (const pair of node.items) {
    if (!isScalar(pair.key)) continue;
    if (String(pair.key.value) === String(key)) return { node: pair.value, offset: pair.key.range?.[0] };
    if (pair.key.source === '<<') merged.push(...(isSeq(pair.value) ? pair.value.items : [pair.value]));
  }
  return merged.map((source) => findChild(document, source, key)).find(Boolean);
}

/** The offset of the path's last key or, if the file lacks that key, of the nearest parent that it has. */
function offsetOf(document: Document, path: ConfigPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    const child = findChild(document, node, key);
    if (!child) break;
    node = child.node;
    offset = child.offset ?? offset;
  }
  return offset;
}

/** Writes a path as in `roles.api.allow[0]`. An unusual key is quoted, and a long key is cut short. */
function formatPath(path: ConfigPath): string {
  const formatKey = (key: string | number): string =>
    typeof key === 'string' && /^[\w.-]{1,80}$/.test(key)
      ? `.${key}`
      : `[${JSON.stringify(key).slice(0, 80)}]`;
  return path.map(formatKey).join('').replace(/^\./, '');
}

/** The first error in the YAML itself. One mistake causes many errors, and only the first helps. */
function findSyntaxError(document: Document, source: string): Diagnostic | undefined {
  // A no-break space, pasted from a web page, looks like a plain space, so the parser's error would not help.
  const noBreakSpace = source.search(NO_BREAK_SPACE);
  if (noBreakSpace >= 0 && document.errors.length > 0)
    return { offset: noBreakSpace, message: 'This line has a no-break space. Use a plain space' };

  const [error] = [...document.errors, ...document.warnings];
  if (!error) return findBadAlias(document);
  const message =
    error.code === 'MULTIPLE_DOCS' ? 'The file must hold one YAML document, not several' : error.message;
  return { offset: error.pos[0], message };
}

/** The first alias that has no anchor, or that would make a value contain itself. */
function findBadAlias(document: Document): Diagnostic | undefined {
  const diagnostics: Diagnostic[] = [];
  visit(document, {
    Alias(_key, alias, ancestors) {
      const offset = alias.range?.[0] ?? 0;
      const anchored = alias.resolve(document);
      if (!anchored)
        diagnostics.push({ offset, message: `No anchor &${alias.source} comes before this alias` });
      else if (ancestors.includes(anchored))
        diagnostics.push({ offset, message: 'An alias must not be used inside its own anchor' });
    },
  });
  return diagnostics[0];
}

function configError(file: string, lines: LineCounter, diagnostics: readonly Diagnostic[]): ConfigError {
  const report = diagnostics
    .toSorted((left, right) => left.offset - right.offset)
    .slice(0, MAX_REPORTED_ISSUES)
    .map(({ offset, message }) => `${file}:${lines.linePos(offset).line}: ${message}`);
  if (diagnostics.length > report.length) report.push(`and ${diagnostics.length - report.length} more`);
  return new ConfigError(report.join('\n'));
}

/** Throws a `ConfigError` if the text is not valid YAML. `file` names the text in error messages. */
export function parseConfigDocument(file: string, text: string): ConfigDocument {
  const source = text.replace(/\r\n?/g, '\n');
  const lines = new LineCounter();
  const document = parseDocument(source, {
    lineCounter: lines,
    merge: true,
    // A pretty error quotes its line, which might hold a secret.
    prettyErrors: false,
    logLevel: 'error',
  });
  const syntaxError = findSyntaxError(document, source);
  if (syntaxError) throw configError(file, lines, [syntaxError]);

  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: MAX_ALIAS_COUNT });
  } catch (error) {
    throw configError(file, lines, [{ offset: 0, message: (error as Error).message }]);
  }

  return {
    file,
    value,
    refuse(issues) {
      if (issues.length === 0) return;
      const diagnostics = issues.map(({ path, message }) => ({
        offset: offsetOf(document, path),
        message: `${formatPath(path) || 'the file'} ${message}`,
      }));
      throw configError(file, lines, diagnostics);
    },
  };
}

/** Throws a `ConfigError` if the file cannot be read or is not valid YAML. */
export function readConfigDocument(file: string): ConfigDocument {
  try {
    return parseConfigDocument(file, readText(file, MAX_FILE_KIB));
  } catch (error) {
    if (!(error instanceof UnreadableFileError)) throw error;
    const place = error.line ? `${file}:${error.line}` : file;
    throw new ConfigError(`${place}: the file ${error.message}`);
  }
}
