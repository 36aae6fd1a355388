import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { inflateRawSync } from 'node:zlib';
import { beforeAll, describe, expect, it } from 'vitest';
import { TOKENS } from '../support/api.ts';
import { holdsUntil } from '../support/processes.ts';
import { type BrokerProcess, SUBLET } from '../support/sublet.ts';
import { flat } from '../support/terraform.ts';
import { CLIS } from './clis.ts';
import {
  haveScene,
  LEASE,
  LOG_IN,
  provisioner,
  ROLE,
  type Scene,
  startScene,
  TELL,
  toldLogin,
  TTL_MS,
} from './scene.ts';

/** Every file of a zip archive, inflated and joined. */
function unzipped(path: string) {
  const archive = readFileSync(path);
  const starts = [
    ...archive.toString('latin1').matchAll(new RegExp(`PK${String.fromCharCode(3, 4)}`, 'g')),
  ].map(({ index }) => index);
  return starts
    .map((at) =>
      inflateRawSync(
        archive.subarray(at + 30 + archive.readUInt16LE(at + 26) + archive.readUInt16LE(at + 28)),
      ),
    )
    .join();
}

describe.skipIf(!haveScene())('the Terraform provider', () => {
  describe.for(CLIS)('on %s', (cli) => {
    let scene: Scene;
    let broker: BrokerProcess;

    beforeAll(async () => {
      scene = await startScene(cli);
      broker = await scene.startBroker();
    });

    const workspaceWith = (hcl: string) => scene.workspace(broker).init(LEASE + hcl);
    const opens = async () => (await broker.operations('open', ROLE))!;

    /** The count of opens shows that there was something to leave behind. */
    async function expectNothingLeftAfter<T>(command: () => Promise<T>, leastOpens = 1) {
      const before = await opens();
      const result = await command();
      expect(await scene.users()).toEqual([]);
      expect(await broker.metric('sublet_runs{state="active"}')).toBe(0);
      expect((await opens()) - before).toBeGreaterThanOrEqual(leastOpens);
      return result;
    }

    it('leaves no user after plan, apply and destroy', async () => {
      const workspace = await workspaceWith(provisioner('use', LOG_IN));
      for (const command of ['plan', 'apply -auto-approve', 'destroy -auto-approve']) {
        const result = await expectNothingLeftAfter(() => workspace.must(command));
        expect(flat(result)).not.toContain('Warning');
      }
    });

    it('applies a saved plan that is older than the TTL, and keeps the secret out of every file and log', async () => {
      const workspace = await workspaceWith(provisioner('use', `${LOG_IN} && ${TELL}`));
      const trace = { TF_LOG: 'trace', TF_LOG_PATH: 'trace.log' };
      const planned = await expectNothingLeftAfter(() => workspace.must('plan -out=saved', trace));
      await holdsUntil(Date.now() + TTL_MS + 500, async () => expect(await scene.users()).toEqual([]));
      const applied = await expectNothingLeftAfter(() => workspace.must('apply saved', trace));

      const places = {
        state: workspace.read('terraform.tfstate'),
        plan: unzipped(join(workspace.folder, 'saved')),
        'show -json':
          flat(await workspace.must('show -json saved')) + flat(await workspace.must('show -json')),
        trace: workspace.read('trace.log'),
        console: flat(planned) + flat(applied),
      };
      expect(places.plan).toContain('sublet_lease');
      expect(places.trace).toContain('terraform-provider-sublet');
      for (const [place, text] of Object.entries(places)) {
        for (const secret of [toldLogin(workspace).password, TOKENS.laptop, 'sbr_'])
          expect(text.includes(secret), place).toBe(false);
        // The plan had a login of its own, whose password nobody told us. It would travel with its username.
        expect(text, place).not.toMatch(/v-token-\w+-\w+-\w{20}/);
      }
    });

    it('leaves no user after test', async () => {
      const workspace = await workspaceWith(provisioner('use', LOG_IN));
      workspace.write('main.tftest.hcl', 'run "planned" { command = plan }\nrun "applied" {}\n');
      expect(flat(await expectNothingLeftAfter(() => workspace.must('test'), 3))).toContain(
        '2 passed, 0 failed',
      );
    });

    it('gives each instance of for_each its own login, and leaves none', async () => {
      const workspace = await scene.workspace(broker).init(`
        variable "role" {}
        ephemeral "sublet_lease" "db" {
          for_each = toset(["a", "b", "c"])
          role     = var.role
        }
        resource "terraform_data" "use" {
          for_each = toset(["a", "b", "c"])
          provisioner "local-exec" {
            command     = "psql -d orders -Atc 'SELECT session_user' >> users"
            environment = ephemeral.sublet_lease.db[each.key].env
          }
        }`);
      await expectNothingLeftAfter(() => workspace.apply(), 6);
      expect(new Set(workspace.read('users').trim().split('\n')).size).toBe(3);
    });

    it('leaves no user after a failing resource', async () => {
      const workspace = await workspaceWith(provisioner('use', 'exit 1'));
      expect((await expectNothingLeftAfter(() => workspace.run('apply -auto-approve'), 2)).code).toBe(1);
    });

    it("leaves no user after a sibling's failed Open", async () => {
      const workspace = await workspaceWith(
        `ephemeral "sublet_lease" "bad" { role = "no-such-\${ephemeral.sublet_lease.db.id}" }`,
      );
      expect(flat(await expectNothingLeftAfter(() => workspace.run('plan')))).toContain(
        'The role is unknown or not allowed',
      );
    });

    it('joins the run of sublet exec, and closes only its own leases, also when it fails', async () => {
      const workspace = await workspaceWith(provisioner('use', 'exit 1'));
      const script = `"$@"; ${LOG_IN} && curl -s $SUBLET_ADDR/v1/runs/self -H "Authorization: Bearer $SUBLET_RUN_TOKEN" > receipt`;
      const exec = [process.execPath, SUBLET, 'exec', '--role', ROLE, '--', 'sh', '-c', script, 'sh'];
      expect(
        (await expectNothingLeftAfter(() => workspace.start('apply -auto-approve', {}, exec).finished)).code,
      ).toBe(0);
      expect(JSON.parse(workspace.read('receipt'))).toMatchObject({
        state: 'active',
        leases: [
          { state: 'active' },
          { state: 'revoked', reason: 'closed' },
          { state: 'revoked', reason: 'closed' },
        ],
      });
    });
  });
});
