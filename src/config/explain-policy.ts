import type { Claims } from '../leases/model/run.ts';
import { isMapping } from '../util/json.ts';
import { ConfigError, readConfigDocument } from './document.ts';
import { issuerOf } from './identities.ts';
import type { Config } from './load.ts';
import { nearest } from '../util/nearest.ts';
import { judgeOf } from './verdict.ts';

export interface Question {
  /** A JSON or YAML file. */
  readonly claims?: string | undefined;
  readonly identity?: string | undefined;
  readonly role?: string | undefined;
}

export interface Answer {
  readonly role: string;
  readonly allowed: boolean;
  readonly lines: readonly string[];
}

function readClaims(path: string | undefined): Claims {
  const claims = path === undefined ? {} : readConfigDocument(path).value;
  if (isMapping(claims)) return claims;
  throw new ConfigError(`${path}: the file must be a mapping of claims`);
}

/** A slip in a name would be denied too, and so pass a test that expects a denial. */
function requireKnown(kind: string, name: string, known: readonly string[]): void {
  if (!known.includes(name))
    throw new ConfigError(`There is no ${kind} "${name}". The nearest is "${nearest(name, known)}".`);
}

function identityFor({ file }: Config, claims: Claims): string {
  const [only, ...others] = Object.entries(file.identities).filter(
    ([, each]) => each.type === 'oidc' && issuerOf(each) === claims.iss,
  );
  if (only && others.length === 0) return only[0];
  throw new ConfigError('The claims\' "iss" does not single out an identity. Name one with --identity.');
}

/** Judges claims as the broker would judge a valid token that has them. It reads no secret and calls nothing. */
export function explainPolicy(config: Config, question: Question): Answer[] {
  const claims = readClaims(question.claims);
  const identity = question.identity ?? identityFor(config, claims);
  requireKnown('identity', identity, Object.keys(config.file.identities));
  if (question.role !== undefined)
    requireKnown(
      'role',
      question.role,
      config.roles.map(({ name }) => name),
    );
  return config.roles
    .filter(({ name }) => name === (question.role ?? name))
    .map((role) => {
      const verdict = judgeOf(role)({ identity, claims });
      if ('causes' in verdict) return { role: role.name, allowed: false, lines: verdict.causes };
      return {
        role: role.name,
        allowed: true,
        lines: [`allow[${verdict.position}] matches`, `with: ${JSON.stringify(verdict.settings.with)}`],
      };
    });
}
