import type { LeaseStatus } from '../status.ts';

export interface Secret {
  readonly data: Readonly<Record<string, unknown>>;
  readonly env: Readonly<Record<string, string>>;
}

export interface OpenedLease extends LeaseStatus {
  readonly secret: Secret;
}

/** The secret with the role's `env` filled in, or the reason why that cannot be done. */
export function secretFor(data: Secret['data'], mapping: Readonly<Record<string, string>>): Secret | string {
  const env: [string, string][] = [];
  for (const [variable, field] of Object.entries(mapping)) {
    const value = Object.hasOwn(data, field) ? data[field] : undefined;
    if (value === undefined || value === null) {
      const fields = Object.keys(data).join(', ').slice(0, 300) || 'none';
      return `The role's env fills ${variable} from the field "${field}", which the result lacks. Its fields: ${fields}.`;
    }
    const text = typeof value === 'string' ? value : JSON.stringify(value);
    if (text.includes('\0')) {
      return `The field "${field}" holds a NUL character, which the variable ${variable} cannot. Take it out of the role's env.`;
    }
    env.push([variable, text]);
  }
  return { data, env: Object.fromEntries(env) };
}
