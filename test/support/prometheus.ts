import { writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { stringify } from 'yaml';
import { freePort, scratchFolder, Started } from './processes.ts';
import { pathOf, ROOT } from './programs.ts';

export const MONITORING = join(ROOT, 'deploy', 'monitoring');

export const promtool = () => join(dirname(pathOf('prometheus')), 'promtool');

/** Scrapes the target each second, and evaluates the shipped alerts as often. */
export async function startPrometheus(target: string) {
  const folder = scratchFolder();
  const config = {
    global: { scrape_interval: '1s', evaluation_interval: '1s' },
    rule_files: [join(MONITORING, 'alerts.yaml')],
    scrape_configs: [{ job_name: 'sublet', static_configs: [{ targets: [new URL(target).host] }] }],
  };
  writeFileSync(join(folder, 'prometheus.yaml'), stringify(config));
  const listen = `127.0.0.1:${await freePort()}`;
  const args = [
    '--config.file=prometheus.yaml',
    '--storage.tsdb.path=data',
    `--web.listen-address=${listen}`,
  ];
  const started = new Started(pathOf('prometheus'), args, { cwd: folder });
  await started.until('Prometheus was ready', () => started.stderr.includes('ready to receive'));

  async function get(path: string): Promise<any> {
    const reply: any = await (await fetch(`http://${listen}/api/v1/${path}`)).json();
    if (reply.status !== 'success') throw new Error(`${path}: ${reply.error}`);
    return reply.data;
  }
  return {
    query: async (query: string) => (await get(`query?query=${encodeURIComponent(query)}`)).result,
    rules: async () => (await get('rules')).groups.flatMap(({ rules }) => rules),
    firing: async () =>
      (await get('alerts')).alerts.filter(({ state }) => state === 'firing').map(({ labels }) => labels),
  };
}
