import type { Role } from '../ports/policy.ts';
import type { LeaseStatus } from '../records/status.ts';

type Texts = Readonly<Record<string, string>>;

export interface Secret {
  readonly data: Readonly<Record<string, unknown>>;
  readonly env: Texts;
  /** The content of each file, by the variable that is to name it. */
  readonly files: Texts;
}

export interface OpenedLease extends LeaseStatus {
  readonly secret: Secret;
}

function mapped(data: Secret['data'], role: Role, key: 'env' | 'files'): Texts | string {
  const texts: [string, string][] = [];
  for (const [variable, field] of Object.entries(role[key])) {
    const value = Object.hasOwn(data, field) ? data[field] : undefined;
    if (value === undefined || value === null) {
      const fields = Object.keys(data).join(', ').slice(0, 300) || 'none';
      return `The role's ${key} fills ${variable} from the field "${field}", which the result lacks. Its fields: ${fields}.`;
    }
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    if (key === 'env' && text.includes('\0')) {
      return `The field "${field}" holds a NUL character, which the variable ${variable} cannot. Put it under the role's files.`;
    }
    texts.push([variable, text]);
  }
  return Object.fromEntries(texts);
}

/** The secret with the role's `env` and `files` filled in, or the reason why that cannot be done. */
export function secretFor(data: Secret['data'], role: Role): Secret | string {
  const [env, files] = [mapped(data, role, 'env'), mapped(data, role, 'files')];
  if (typeof env === 'string') return env;
  return typeof files === 'string' ? files : { data, env, files };
}

const MAX_PUBLIC_LENGTH = 256;

/** Only short texts and numbers are kept. */
export function publicFieldsOf(data: Secret['data'], role: Role): Texts | undefined {
  const fields = role.publicFields.flatMap((field): [string, string][] => {
    const value = Object.hasOwn(data, field) ? data[field] : undefined;
    const text = typeof value === 'string' || typeof value === 'number' ? String(value) : undefined;
    return text !== undefined && text.length <= MAX_PUBLIC_LENGTH ? [[field, text]] : [];
  });
  return fields.length > 0 ? Object.fromEntries(fields) : undefined;
}
