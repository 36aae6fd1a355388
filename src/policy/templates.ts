// `{{ claims.NAME }}` and `{{ vars.NAME }}` in a role's settings.
import { isMapping, textAt } from '../util/json.ts';

const PLACEHOLDER = /\{\{(.*?)\}\}/g;
const REFERENCE = /^\s*(claims|vars)((?:\.[\w-]+|\["[^"]+"\])+)\s*$/;

const MAX_VALUE_LENGTH = 256;

/** Providers split fields at commas, so a value with one could add a member to a list. */
const FITS_A_FIELD = /^[^\p{Cc},]+$/u;
/** Inside longer text, which may be JSON or a pattern, a value has no character with a meaning of its own. */
const FITS_INSIDE_TEXT = /^[\w.@:=~+/-]+$/;
const FITS_A_SEGMENT = /^(?!\.+$)[\w.@:=~-]+$/;

export type Place = readonly (string | number)[];

/** A placeholder cannot be filled. The message names it, and not its value. */
export class TemplateError extends Error {
  readonly place: Place;

  constructor(place: Place, message: string) {
    super(message);
    this.place = place;
  }
}

/** Gives the value of a claim or a var, or undefined if there is none. */
export type Lookup = (scope: 'claims' | 'vars', path: readonly string[]) => string | undefined;

export function lookupIn(scopes: { readonly claims?: unknown; readonly vars?: unknown }): Lookup {
  return (scope, path) => textAt(scopes[scope], ...path);
}

/** In a `segmented` field, a value stays between two slashes. In one of `patterns`, it is never a wildcard. */
interface Fields {
  readonly segmented?: readonly string[] | undefined;
  readonly patterns?: readonly string[] | undefined;
}

function fillText(text: string, lookup: Lookup, place: Place, { segmented, patterns }: Fields): string {
  const isSegmented = segmented?.includes(String(place[0]));
  const isPattern = patterns?.includes(String(place[0]));
  // One pass, so that a value that looks like a placeholder stays text.
  return text.replace(PLACEHOLDER, (placeholder: string, inside: string) => {
    const [, scope, steps = ''] = REFERENCE.exec(inside) ?? [];
    if (scope !== 'claims' && scope !== 'vars') {
      throw new TemplateError(
        place,
        'has a placeholder that is not of the form {{ claims.NAME }} or {{ vars.NAME }}',
      );
    }
    const path = [...steps.matchAll(/\.([\w-]+)|\["([^"]+)"\]/g)].map((step) => step[1] ?? step[2] ?? '');
    const value = lookup(scope, path);
    if (value === undefined) throw new TemplateError(place, `uses ${inside.trim()}, which is missing`);
    const form = isSegmented
      ? FITS_A_SEGMENT
      : placeholder === text && !isPattern
        ? FITS_A_FIELD
        : FITS_INSIDE_TEXT;
    if (value.length <= MAX_VALUE_LENGTH && form.test(value)) return value;
    throw new TemplateError(
      place,
      `uses ${inside.trim()}, whose value is empty, too long, or could leave its ${isSegmented ? 'segment' : 'field'}`,
    );
  });
}

/** Fills the placeholders in every text of a value, and in no key. */
export function fillPlaceholders(
  value: unknown,
  lookup: Lookup,
  fields: Fields = {},
  place: Place = [],
): unknown {
  if (typeof value === 'string') return fillText(value, lookup, place, fields);
  if (Array.isArray(value))
    return value.map((item, at) => fillPlaceholders(item, lookup, fields, [...place, at]));
  if (!isMapping(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, item]) => [
      key,
      fillPlaceholders(item, lookup, fields, [...place, key]),
    ]),
  );
}
