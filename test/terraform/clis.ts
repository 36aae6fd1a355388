import { inject } from 'vitest';
import { haveCli } from '../support/terraform.ts';

/** The CLIs that the running suite tests: Terraform 1.15 in `npm test`, and the others in `npm run test:release`. */
export const CLIS = inject('clis');

export const haveClis = () => CLIS.every(haveCli);
