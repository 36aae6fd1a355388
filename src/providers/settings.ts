// The kinds of value that the configuration file is made of, for providers and the daemon alike.
import {
  type Static,
  type TObject,
  type TProperties,
  type TSchema,
  type TString,
  type TUnsafe,
  Type,
} from 'typebox';
import { durationMs } from '../util/duration.ts';

/** A place in the configuration, as keys and positions. */
export type ConfigPath = readonly (string | number)[];

export interface ConfigIssue {
  readonly path: ConfigPath;
  readonly message: string;
}

export type SecretRef = { readonly env: string } | { readonly file: string };

export const POD_FOLDER = '/var/run/secrets/kubernetes.io/serviceaccount';
export const POD_TOKEN: SecretRef = { file: `${POD_FOLDER}/token` };

/** Marks the schemas of values that point outside the file, so that the loader can try each one at start. */
export const SECRET_TITLE = 'Secret';
export const FILE_TITLE = 'File';

/** Stands where a role's settings use a claim, when there is no caller: in checks and printed policies. */
export const ANY_CLAIM = 'ANY_CLAIM';

export const NAME_PATTERN = '^[A-Za-z0-9][A-Za-z0-9_.-]{0,63}$';

/** A mapping in which an unknown key is an error. */
export function Mapping<Properties extends TProperties>(
  properties: Properties,
  description?: string,
): TObject<Properties> {
  return Type.Object(properties, { additionalProperties: false, ...(description && { description }) });
}

/** `expected` completes "must be ..." in an error message. */
export function Text(pattern: string, expected: string, description?: string): TString {
  return Type.String({ pattern, 'x-expected': expected, ...(description && { description }) });
}

export function Name(description?: string): TString {
  return Text(NAME_PATTERN, 'a name of up to 64 letters, digits, "_", "." and "-"', description);
}

export function MapOf<Value extends TSchema>(
  key: TString,
  value: Value,
  maxEntries: number,
  description: string,
): TUnsafe<Record<string, Static<Value>>> {
  return Type.Unsafe({
    type: 'object',
    propertyNames: key,
    additionalProperties: value,
    maxProperties: maxEntries,
    description,
  });
}

export function Duration(description: string): TString {
  const pattern = '^(?=.)([0-9]{1,4}d)?([0-9]{1,5}h)?([0-9]{1,6}m)?([0-9]{1,8}s)?([0-9]{1,8}ms)?$';
  return Text(pattern, 'a duration such as 30s, 5m or 1h30m', description);
}

export function Secret(description: string): TUnsafe<SecretRef> {
  return Type.Unsafe({
    title: SECRET_TITLE,
    description,
    'x-expected': '{ env: NAME } or { file: PATH }, so that no secret stands in this file',
    anyOf: [
      Mapping({ env: Text('^[A-Za-z_][A-Za-z0-9_]*$', 'the name of an environment variable') }),
      Mapping({ file: Type.String({ minLength: 1 }) }),
    ],
  });
}

export function Url(example: string, description?: string): TString {
  return Text('^https?://[^\\s@?#/]+(/[^\\s?#]*)?$', `a URL such as ${example}`, description);
}

export function checkUrl(path: ConfigPath, text: string | undefined): ConfigIssue[] {
  return text === undefined || URL.canParse(text) ? [] : [{ path, message: 'is not a valid URL' }];
}

export function trimSlash(text: string): string {
  return text.replace(/\/$/, '');
}

export function FilePath(description: string): TString {
  return Type.String({ title: FILE_TITLE, minLength: 1, description });
}

export function checkDuration(
  path: ConfigPath,
  text: string | undefined,
  least: string,
  most: string,
): ConfigIssue[] {
  if (text === undefined || (durationMs(text) >= durationMs(least) && durationMs(text) <= durationMs(most)))
    return [];
  return [{ path, message: `must be from ${least} to ${most}` }];
}

export function under(prefix: ConfigPath, faults: readonly ConfigIssue[]): ConfigIssue[] {
  return faults.map(({ path, message }) => ({ path: [...prefix, ...path], message }));
}
