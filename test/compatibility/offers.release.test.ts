// Today's code may add to what an earlier release offered, and may take nothing away.
import { describe, expect, it } from 'vitest';
import { have } from '../support/programs.ts';
import * as offers from './offers.ts';
import { type Build, RELEASES, TODAY } from './releases.ts';

describe.for(RELEASES.map((release) => [release.name, release] as const))(
  'today still has, of %s,',
  ([, release]) => {
    /** `knownLines` must be among the release's, so that a list which has come out empty does not pass. */
    async function expectNoneLost(listOf: (build: Build) => Promise<string[]>, ...knownLines: string[]) {
      const [then, now] = await Promise.all([listOf(release), listOf(TODAY)]);
      expect(then).toEqual(expect.arrayContaining(knownLines));
      expect([...new Set(then)].filter((line) => !now.includes(line))).toEqual([]);
    }

    it('every route and field', () =>
      expectNoneLost(
        offers.routesAndFields,
        'POST /v1/runs request application/json body.labels.*: string',
        'GET /v1/runs/{id} 200 application/json body.leases[].state = "revoked"',
        'GET /v1/leases query find',
        'POST /v1/runs request application/json body.labels is optional',
        'POST /v1/runs 201 application/json body.token is always present',
      ));

    it('every config key', () =>
      expectNoneLost(
        offers.configKeys,
        'config.providers.*.guard.token_role',
        'config.roles.*.allow[].identity',
      ));

    it('every metric and label', () =>
      expectNoneLost(offers.metrics, 'sublet_runs gauge', 'sublet_leases{role}'));

    it('every field of the log and the audit', () =>
      expectNoneLost(offers.logAndAuditFields, 'grant: lease_id', 'denial: cause', 'run ended: end_reason'));

    it('every command and flag', () =>
      expectNoneLost(offers.commandsAndFlags, 'sublet exec --no-mask', 'sublet leases retry --reason VALUE'));

    it('every export of the library', () =>
      expectNoneLost(offers.libraryExports, 'beginRun', 'declares OpenedLease', 'run.narrowedToken'));

    it('every input of the GitHub Action', () =>
      expectNoneLost(offers.actionInputs, 'terraform, by default "false"'));

    it.skipIf(!have('terraform'))('every Terraform attribute', () =>
      expectNoneLost(
        offers.terraformAttributes,
        'provider.address: "string"',
        'sublet_lease.data is sensitive',
      ),
    );
  },
);
