// Writes the provider's bundle. With a version as its argument, also records that version for these bytes.
import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { bundleProvider, ROOT } from './bundles.ts';

const bundle = bundleProvider();
mkdirSync(`${ROOT}/dist`, { recursive: true });
writeFileSync(`${ROOT}/dist/terraform-provider-sublet.cjs`, bundle, { mode: 0o755 });

const [version] = process.argv.slice(2);
if (version !== undefined) {
  if (!/^\d+\.\d+\.\d+$/.test(version)) throw new Error('The version must read MAJOR.MINOR.PATCH.');
  const release = { version, sha256: createHash('sha256').update(bundle).digest('hex') };
  writeFileSync(`${ROOT}/terraform-provider.json`, `${JSON.stringify(release, null, 2)}\n`);
}
