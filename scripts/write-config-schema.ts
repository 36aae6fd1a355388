import { writeFileSync } from 'node:fs';
import { publishedSchema } from '../src/config/schema.ts';

writeFileSync(new URL('../config.schema.json', import.meta.url), `${JSON.stringify(publishedSchema())}\n`);
