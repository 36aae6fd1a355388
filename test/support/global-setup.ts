import { ALL_PROGRAMS, missingNotice, provide } from './programs.ts';

export default function setup() {
  const missing = provide(ALL_PROGRAMS);
  if (missing.length === 0) return undefined;
  if (process.env.CI === 'true') throw new Error(`CI skips no suite.\n${missingNotice(missing)}`);

  const rule = '!'.repeat(100);
  const notice = [
    rule,
    'THIS RUN IS INCOMPLETE. Every suite that needs a missing program is skipped, so it does not show',
    'that real credentials are renewed and revoked.',
    missingNotice(missing),
    rule,
  ].join('\n');
  const shout = () => console.error(`\n${notice}\n`);
  shout();
  return shout;
}
