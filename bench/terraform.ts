// Times `terraform apply` with one database secret, through Sublet's provider and through HashiCorp's.
import { existsSync, rmSync } from 'node:fs';
import { cpus } from 'node:os';
import { join } from 'node:path';
import { cleanUp, mustRun, scratchFolder } from '../test/support/processes.ts';
import { missingNotice, provide, ROOT } from '../test/support/programs.ts';
import { type Stack, startStack } from '../test/support/stack.ts';
import { homeWithProvider, linkProvider, REQUIRE_SUBLET, Workspace } from '../test/support/terraform.ts';

const WARM_UPS = 2;
const ROUNDS = 21;
const MUST_REACH = 1.4;

interface Contender {
  readonly name: string;
  readonly vaultRole: string;
  readonly workspace: Workspace;
  readonly timesMs: number[];
}

function consumer(password: string): string {
  return `
    resource "terraform_data" "use" {
      provisioner "local-exec" {
        command     = "test -n \\"$PGPASSWORD\\""
        environment = { PGPASSWORD = ${password} }
      }
    }`;
}

async function contender(
  name: string,
  vaultRole: string,
  env: Record<string, string>,
  hcl: string,
): Promise<Contender> {
  return {
    name,
    vaultRole,
    timesMs: [],
    workspace: await new Workspace('Terraform 1.15', env).write('main.tf', hcl).init(),
  };
}

async function contenders(stack: Stack): Promise<Contender[]> {
  const HOME = await homeWithProvider();
  linkProvider(HOME, 'vaultProvider', 'hashicorp/vault');
  const vaultHcl = `ephemeral "vault_database_secret" "db" {\n mount = "database"\n name = "theirs"\n}${consumer('ephemeral.vault_database_secret.db.password')}`;
  const subletHcl = `${REQUIRE_SUBLET}ephemeral "sublet_lease" "db" { role = "ours" }${consumer('ephemeral.sublet_lease.db.data["password"]')}`;
  const { clientEnv } = await stack.startBroker();
  const all = [
    await contender('terraform-provider-vault 5.9', 'theirs', { HOME, ...stack.vault.env }, vaultHcl),
    await contender('Sublet', 'ours', { HOME, ...clientEnv }, subletHcl),
  ];
  const executable = join(ROOT, 'executables', 'sublet');
  if (existsSync(executable)) {
    const env = { HOME: scratchFolder(), ...clientEnv };
    await mustRun(executable, ['terraform', 'install'], { env });
    all.push(await contender('Sublet, single executable', 'ours', env, subletHcl));
  }
  return all;
}

async function timeApply(workspace: Workspace): Promise<number> {
  rmSync(join(workspace.folder, 'terraform.tfstate'), { force: true });
  const startedAt = performance.now();
  await workspace.apply();
  return performance.now() - startedAt;
}

function quantile(values: readonly number[], fraction: number): number {
  return values.toSorted((left, right) => left - right)[Math.round((values.length - 1) * fraction)]!;
}

const missing = provide(['vault', 'valkey', 'postgres', 'terraform', 'vaultProvider']);
if (missing.length > 0) throw new Error(missingNotice(missing));

try {
  const stack = await startStack({ ours: { ttl: '1h' }, theirs: { ttl: '1h' } });
  const all = await contenders(stack);
  for (let round = -WARM_UPS; round < ROUNDS; round++) {
    for (const { workspace, timesMs } of round % 2 === 0 ? all : all.toReversed()) {
      const timeMs = await timeApply(workspace);
      if (round >= 0) timesMs.push(timeMs);
    }
  }

  console.log(
    `${ROUNDS} interleaved applies each, on ${cpus().length} cores of ${cpus()[0]?.model}, Node ${process.version}\n`,
  );
  for (const { name, vaultRole, timesMs } of all) {
    const [low, median, high] = [0.25, 0.5, 0.75].map((fraction) => Math.round(quantile(timesMs, fraction)));
    const ratio = quantile(timesMs, 0.5) / quantile(all[0]!.timesMs, 0.5);
    const left = (await stack.postgres.usersOf(vaultRole)).length;
    console.log(
      `${name.padEnd(30)} median ${median} ms (quartiles ${low} to ${high})  ${ratio.toFixed(2)}x  users left: ${left}`,
    );
    if (ratio > MUST_REACH) process.exitCode = 1;
  }
} finally {
  await cleanUp();
}
