import { mkdirSync, writeFileSync } from 'node:fs';
import { consoleFiles, ROOT } from './bundles.ts';

mkdirSync(`${ROOT}/dist/console`, { recursive: true });
for (const [name, text] of Object.entries(consoleFiles()))
  writeFileSync(`${ROOT}/dist/console/${name}`, text);
