import { describe, expect, it } from 'vitest';
import { scrub } from '../../src/providers/scrub.ts';
import { classify } from '../../src/providers/vault/classify.ts';

const guard = { secret: 'guard-secret', handle: { accessor: 'a', policies: 'sublet-run' } };
const classifyReply = (reply: object, path = 'aws/sts/deploy') =>
  classify(reply, { path, revocable: undefined, guard });

// Vault's AWS engine needs AWS itself, so these replies follow its documentation.
describe('AWS keys', () => {
  const keys = { access_key: 'ASIA', secret_key: 's' };

  it.for([
    { lease_id: 'aws/sts/deploy/1', lease_duration: 900, data: { ...keys, session_token: 't' } },
    {
      lease_id: 'aws/creds/deploy/1',
      lease_duration: 3_600,
      renewable: true,
      data: { ...keys, security_token: 't', ttl: 900 },
    },
    { lease_id: '', lease_duration: 0, mount_type: 'aws', data: { ...keys, session_token: 't', ttl: 900 } },
  ])('from STS are neither revocable nor guarded: %j', (reply) => {
    expect(classifyReply(reply)).toMatchObject({
      revocable: false,
      guarded: false,
      renewable: false,
      expiry: { ttlMs: 900_000 },
    });
  });

  it('of an IAM user are revocable and guarded', () => {
    const reply = {
      lease_id: 'aws/creds/user/1',
      lease_duration: 900,
      renewable: true,
      data: { ...keys, session_token: null },
    };
    expect(classifyReply(reply)).toMatchObject({ revocable: true, guarded: true, renewable: true });
  });
});

it('a reply that holds the guard is not delivered', () => {
  expect(classifyReply({ data: { id: 'guard-secret' } }).rejection).toContain('never leaves the broker');
});

it('a reply without a secret is refused', () => {
  expect(() => classifyReply({})).toThrow('no secret');
});

it.for([
  ['token hvs.CAESIJlWh0123456789abcdef is bad', 'token [secret] is bad'],
  ['dial postgres://vault:hunter2@db/orders', 'dial postgres://vault:[secret]@db/orders'],
  ["in CREATE ROLE x PASSWORD 'hunter2' LOGIN", 'in CREATE ROLE x PASSWORD [secret] LOGIN'],
  ['host=db password=hunter2 user=x', 'host=db password [secret] user=x'],
  [`syntax error at or near "'hunter2'"`, 'syntax error at or near a quoted value'],
  ['1 error occurred:\n\t* no such known-value\n\n', 'no such [secret]'],
  ['password authentication failed for user "vault"', 'password authentication failed for user "vault"'],
])('an error text of %j is passed on as %j', ([text, scrubbed]) => {
  expect(scrub(text, ['known-value'])).toBe(scrubbed);
});
