import { writeFileSync } from 'node:fs';
import { bundleWithPackageFiles, ROOT } from './bundles.ts';

writeFileSync(`${ROOT}/action/bundle.cjs`, bundleWithPackageFiles('src/action/main.ts'));
