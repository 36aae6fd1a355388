// A validator says that a value fails its schema. This says where and why, in words for the file's author.
// No message repeats a value, since a secret may have been pasted in the wrong place.
import type { TSchema } from 'typebox';
import { Value } from 'typebox/value';
import type { ConfigPath, ConfigIssue } from '../providers/settings.ts';
import { isMapping } from '../util/json.ts';
import { nearest } from '../util/nearest.ts';

/** The keywords that the configuration's schemas use. */
interface Schema {
  readonly type?: string;
  readonly title?: string;
  readonly const?: unknown;
  readonly enum?: readonly unknown[];
  readonly anyOf?: readonly Schema[];
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly patternProperties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | false;
  readonly propertyNames?: Schema;
  readonly required?: readonly string[];
  readonly items?: Schema;
  readonly minimum?: number;
  readonly maximum?: number;
  readonly 'x-expected'?: string;
}

type Mapping = Readonly<Record<string, unknown>>;

const TYPE_WORDS: Readonly<Record<string, string>> = {
  object: 'a mapping',
  array: 'a list',
  string: 'text',
  boolean: 'true or false',
};

function passes(schema: Schema, value: unknown): boolean {
  return Value.Check(schema as TSchema, value);
}

function expectation(schema: Schema): string {
  if (schema['x-expected']) return schema['x-expected'];
  if (schema.const !== undefined) return JSON.stringify(schema.const);
  if (schema.enum) return `one of ${schema.enum.join(', ')}`;
  if (schema.anyOf) return [...new Set(schema.anyOf.map(expectation))].join(' or ');
  if (schema.type === 'integer') return `a whole number from ${schema.minimum} to ${schema.maximum}`;
  return TYPE_WORDS[schema.type ?? ''] ?? 'of another kind';
}

function schemaOfKey(schema: Schema, key: string): Schema | undefined {
  if (schema.properties && Object.hasOwn(schema.properties, key)) return schema.properties[key];
  const patterned = Object.entries(schema.patternProperties ?? {}).find(([pattern]) =>
    new RegExp(pattern).test(key),
  );
  return (
    patterned?.[1] ??
    (schema.additionalProperties === false ? undefined : (schema.additionalProperties ?? {}))
  );
}

function explainMapping(schema: Schema, value: Mapping, path: ConfigPath): ConfigIssue[] {
  const misspelt = new Set<string | undefined>();
  const faults = Object.entries(value).flatMap(([key, child]): ConfigIssue[] => {
    if (schema.propertyNames && !passes(schema.propertyNames, key)) {
      return [
        {
          path: [...path, key],
          message: `is not a valid key: it must be ${expectation(schema.propertyNames)}`,
        },
      ];
    }
    const childSchema = schemaOfKey(schema, key);
    if (childSchema) return explain(childSchema, child, [...path, key]);
    const suggestion = nearest(key, Object.keys(schema.properties ?? {}));
    misspelt.add(suggestion);
    return [{ path: [...path, key], message: `is an unknown key. The nearest valid key is "${suggestion}"` }];
  });
  const missing = (schema.required ?? []).filter((key) => !Object.hasOwn(value, key) && !misspelt.has(key));
  return [...faults, ...missing.map((key) => ({ path, message: `needs the key "${key}"` }))];
}

function mappingBranches(schema: Schema): Schema[] {
  return schema.anyOf ? schema.anyOf.flatMap(mappingBranches) : schema.type === 'object' ? [schema] : [];
}

/** Explains against the branch that the author must have meant. */
function explainUnion(schema: Schema, value: Mapping, path: ConfigPath): ConfigIssue[] {
  const branches = mappingBranches(schema);
  const tag = ['type', 'method'].find((key) => branches.every((branch) => branch.properties?.[key]?.const));
  if (tag !== undefined && branches.length > 0) {
    const tags = branches.map((branch) => branch.properties?.[tag]?.const);
    const tagged = branches[tags.indexOf(value[tag])];
    if (tagged) return explain(tagged, value, path);
    const known = branches.flatMap((branch) => Object.keys(branch.properties ?? {}));
    const slip = Object.keys(value).find((key) => !known.includes(key) && nearest(key, known) === tag);
    if (slip !== undefined)
      return [{ path: [...path, slip], message: `is an unknown key. The nearest valid key is "${tag}"` }];
    return [{ path: [...path, tag], message: `must be one of ${tags.join(', ')}` }];
  }
  const keys = branches.flatMap((branch) => Object.keys(branch.properties ?? {}));
  const meant = Object.keys(value).map((key) => nearest(key, keys) ?? key);
  const fitting = branches.find(
    (branch) => meant.length > 0 && meant.every((key) => schemaOfKey(branch, key)),
  );
  const closest =
    fitting ??
    branches.findLast((branch) => !branch.required && meant.some((key) => schemaOfKey(branch, key)));
  return closest ? explain(closest, value, path) : [];
}

function explainParts(schema: Schema, value: unknown, path: ConfigPath): ConfigIssue[] {
  const { anyOf, items, type } = schema;
  if (isMapping(value))
    return anyOf
      ? explainUnion(schema, value, path)
      : type === 'object'
        ? explainMapping(schema, value, path)
        : [];
  if (!Array.isArray(value)) return [];
  const itemSchema = items ?? anyOf?.find((branch) => branch.items)?.items;
  return itemSchema ? value.flatMap((item, position) => explain(itemSchema, item, [...path, position])) : [];
}

export function explain(definition: TSchema, value: unknown, path: ConfigPath = []): ConfigIssue[] {
  const schema = definition as Schema;
  if (passes(schema, value)) return [];
  const faults = explainParts(schema, value, path);
  if (faults.length > 0) return faults;
  const [first] = Value.Errors(schema as TSchema, value);
  // A limit on length or count is best told in the validator's words.
  const isLimit = first && /^(min|max)(Length|Items|Properties)$|^uniqueItems$/.test(first.keyword);
  if (isLimit) return [{ path, message: first.message }];
  const isQuoted = typeof value === 'string' && (schema.type === 'integer' || schema.type === 'boolean');
  const hint = value === null ? ', but is empty' : isQuoted ? ', without quotes' : '';
  return [{ path, message: `must be ${expectation(schema)}${hint}` }];
}

/** Every part of a valid value whose schema has the given title. */
export function findTitled(
  definition: TSchema,
  value: unknown,
  title: string,
  path: ConfigPath = [],
): [ConfigPath, unknown][] {
  const schema = definition as Schema;
  if (schema.title === title) return [[path, value]];
  if (schema.anyOf)
    return findTitled(schema.anyOf.find((branch) => passes(branch, value)) ?? {}, value, title, path);
  const { items } = schema;
  if (Array.isArray(value))
    return items ? value.flatMap((item, at) => findTitled(items, item, title, [...path, at])) : [];
  if (!isMapping(value) || schema.type !== 'object') return [];
  return Object.entries(value).flatMap(([key, child]) =>
    findTitled(schemaOfKey(schema, key) ?? {}, child, title, [...path, key]),
  );
}
