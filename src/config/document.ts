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
import type { ConfigPath, ConfigIssue } from '../providers/settings.ts';
import { readText, UnreadableFile } from './text.ts';

const MAX_FILE_KIB = 4 * 1024;
const MAX_ALIAS_COUNT = 100_000;
const MAX_REPORTED_FAULTS = 20;

/** Its message has one line for each fault: `FILE:LINE: KEY: cause`. */
export class ConfigError extends Error {
  override readonly name = 'ConfigError';
}

/** A parsed YAML file that still knows where each of its values stands. */
export interface ConfigDocument {
  readonly file: string;
  readonly value: unknown;
  /** Throws a `ConfigError` unless the list is empty. */
  refuse(faults: readonly ConfigIssue[]): void;
}

/** The node under a key and the offset to blame for it, looking through aliases and `<<` merges. */
function childOf(
  document: Document,
  parent: unknown,
  key: string | number,
): [unknown, number | undefined] | undefined {
  const node = isAlias(parent) ? parent.resolve(document) : parent;
  if (isSeq(node)) {
    const item = node.items[Number(key)];
    return isNode(item) ? [item, item.range?.[0]] : undefined;
  }
  if (!isMap(node)) return undefined;
  const merged: unknown[] = [];
  for (const pair of node.items) {
    if (!isScalar(pair.key)) continue;
    if (String(pair.key.value) === String(key)) return [pair.value, pair.key.range?.[0]];
    if (pair.key.source === '<<') merged.push(...(isSeq(pair.value) ? pair.value.items : [pair.value]));
  }
  return merged.map((source) => childOf(document, source, key)).find(Boolean);
}

function offsetOf(document: Document, path: ConfigPath): number {
  let node: unknown = document.contents;
  let offset = document.contents?.range?.[0] ?? 0;
  for (const key of path) {
    const child = childOf(document, node, key);
    if (!child) break;
    [node, offset] = [child[0], child[1] ?? offset];
  }
  return offset;
}

function pathText(path: ConfigPath): string {
  const step = (key: string | number): string =>
    typeof key === 'string' && /^[\w.-]{1,80}$/.test(key)
      ? `.${key}`
      : `[${JSON.stringify(key).slice(0, 80)}]`;
  return path.map(step).join('').replace(/^\./, '');
}

/** Faults of the YAML itself, each with its offset. */
function syntaxFaults(document: Document): [number, string][] {
  const faults = [...document.errors, ...document.warnings].map(
    ({ code, pos, message }): [number, string] => [
      pos[0],
      code === 'MULTIPLE_DOCS' ? 'The file must hold one YAML document, not several' : message,
    ],
  );
  visit(document, {
    Alias(_key, alias, ancestors) {
      const target = alias.resolve(document);
      if (!target)
        faults.push([alias.range?.[0] ?? 0, `No anchor &${alias.source} stands before this alias`]);
      else if (ancestors.includes(target))
        faults.push([alias.range?.[0] ?? 0, 'An alias must not stand inside its own anchor']);
    },
  });
  return faults;
}

export function parseConfigDocument(file: string, text: string): ConfigDocument {
  const source = text.replace(/\r\n?/g, '\n');
  const lines = new LineCounter();
  // Without `prettyErrors`, no error quotes a line, which might hold a secret.
  const options = { lineCounter: lines, merge: true, prettyErrors: false, logLevel: 'error' } as const;
  const document = parseDocument(source, options);
  const refuseAt = (faults: [offset: number, message: string][]): void => {
    if (faults.length === 0) return;
    const report = faults
      .toSorted(([left], [right]) => left - right)
      .map(([offset, message]) => `${file}:${lines.linePos(offset).line}: ${message}`);
    const omitted = report.length - MAX_REPORTED_FAULTS;
    throw new ConfigError(
      [...report.slice(0, MAX_REPORTED_FAULTS), ...(omitted > 0 ? [`and ${omitted} more`] : [])].join('\n'),
    );
  };

  const oddSpace = source.search(/[\u00A0\u2007\u202F]/);
  // Pasted from a web page, it looks like a space, and YAML's own error would not help.
  if (oddSpace >= 0 && document.errors.length > 0)
    refuseAt([[oddSpace, 'A no-break space stands here. Use a plain space']]);
  // One slip in YAML makes for many errors, of which only the first is of use.
  refuseAt(syntaxFaults(document).slice(0, 1));
  let value: unknown;
  try {
    value = document.toJS({ maxAliasCount: MAX_ALIAS_COUNT });
  } catch (error) {
    refuseAt([[0, (error as Error).message]]);
  }
  return {
    file,
    value,
    refuse: (faults) =>
      refuseAt(
        faults.map(({ path, message }) => [
          offsetOf(document, path),
          `${pathText(path) || 'the file'} ${message}`,
        ]),
      ),
  };
}

export function readConfigDocument(file: string): ConfigDocument {
  try {
    return parseConfigDocument(file, readText(file, MAX_FILE_KIB));
  } catch (error) {
    if (!(error instanceof UnreadableFile)) throw error;
    throw new ConfigError(`${file}${error.line ? `:${error.line}` : ''}: the file ${error.message}`);
  }
}
