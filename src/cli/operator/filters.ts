import { type Command, InvalidArgumentError } from 'commander';
import type { Query } from '../../client/operator.ts';
import { say } from '../output.ts';

type Pairs = Readonly<Record<string, string>>;

const MAX_LIMIT = 100_000;

export interface HolderOptions {
  readonly identity?: string;
  readonly claim?: Pairs;
  readonly label?: Pairs;
  readonly role?: string;
  readonly json?: boolean;
}

export interface ListOptions extends HolderOptions {
  readonly state?: string;
  readonly limit: number;
}

export function collectPair(text: string, earlier: Pairs = {}): Pairs {
  const [name = '', value] = text.split(/=(.*)/s);
  if (name === '' || value === undefined) throw new InvalidArgumentError('It must read NAME=VALUE.');
  if (Object.hasOwn(earlier, name)) throw new InvalidArgumentError(`${name} has a value already.`);
  return { ...earlier, [name]: value };
}

function parseLimit(text: string): number {
  if (/^[1-9]\d*$/.test(text) && Number(text) <= MAX_LIMIT) return Number(text);
  throw new InvalidArgumentError(`It must be a whole number from 1 to ${MAX_LIMIT}.`);
}

export function withFilters(command: Command): Command {
  return command
    .option('--identity <name>', "only this identity's")
    .option(
      '--claim <name=value>',
      "only where the caller's claim matches this value or glob; may be repeated",
      collectPair,
    )
    .option('--label <name=value>', 'only where the run has this label; may be repeated', collectPair)
    .option('--role <name>', 'only with a lease of this role')
    .option('--json', 'print JSON');
}

export function withListOptions(command: Command): Command {
  return withFilters(command)
    .option('--state <state>', 'only in this state')
    .option('--limit <count>', 'at most so many', parseLimit, 100);
}

export function queryOf({ identity, claim = {}, label = {}, role, state, limit }: ListOptions): Query {
  const joined = (pairs: Pairs): string[] => Object.entries(pairs).map((pair) => pair.join('='));
  return {
    identity,
    role,
    state,
    claim: joined(claim),
    label: joined(label),
    limit: `${Math.min(limit + 1, 500)}`,
  };
}

/** Says so if there are more. */
export async function firstOf<Item>(pages: AsyncIterable<Item[]>, limit: number): Promise<Item[]> {
  const items: Item[] = [];
  for await (const page of pages) {
    if (items.push(...page) <= limit) continue;
    say(`These are the newest ${limit}. Raise --limit for more.`);
    break;
  }
  return items.slice(0, limit);
}
