import type { Lease } from '../api/leases.ts';
import type { Receipt } from '../api/runs.ts';
import { call } from './api.ts';
import { byId } from './dom.ts';

interface Action {
  readonly question: string;
  readonly consequence: string;
  readonly verb: string;
  /** Resolves to a sentence on how it went. */
  perform(token: string, id: string, reason: string): Promise<string>;
}

function fateOf({ role, state, last_error, held_until }: Lease): string {
  if (held_until && !last_error) return `The lease of ${role} is held until its job has stopped.`;
  if (state === 'revoked') return `The lease of ${role} is revoked.`;
  if (state === 'released') return `The lease of ${role} cannot be revoked, and works until it expires.`;
  return `The lease of ${role} is not revoked yet. ${last_error ?? ''}`;
}

function remove<Reply>(token: string, path: string, reason: string): Promise<Reply> {
  return call(token, 'DELETE', `${path}?${new URLSearchParams({ reason }).toString()}`);
}

export const ACTIONS: Readonly<Record<string, Action>> = {
  end: {
    question: 'End this run?',
    consequence: 'Its credentials are revoked, even in the middle of an apply.',
    verb: 'End run',
    async perform(token, id, reason) {
      const { leases } = await remove<Receipt>(token, `runs/${id}`, reason);
      const survivors = leases.filter(({ state, opened_at }) => opened_at !== null && state !== 'revoked');
      return ['The run is ended.', ...new Set(survivors.map(fateOf))].join(' ');
    },
  },
  revoke: {
    question: 'Revoke this lease?',
    consequence: 'Its run goes on, and may open another.',
    verb: 'Revoke',
    perform: async (token, id, reason) => fateOf(await remove(token, `leases/${id}`, reason)),
  },
  retry: {
    question: 'Try this revocation again?',
    consequence: 'The provider is asked now, and not at the next retry.',
    verb: 'Retry',
    perform: async (token, id, reason) => fateOf(await call(token, 'POST', `leases/${id}/retry`, { reason })),
  },
};

/** Resolves to the operator's reason, or to undefined if they back out. */
export function confirmed(
  { question, consequence, verb }: Action,
  subject: string,
): Promise<string | undefined> {
  const dialog = byId<HTMLDialogElement>('confirm');
  const reason = byId<HTMLInputElement>('reason');
  byId('question').textContent = question;
  byId('consequence').textContent = `${subject}. ${consequence}`;
  byId('proceed').textContent = verb;
  reason.value = '';
  return new Promise((resolve) => {
    byId('cancel').onclick = () => dialog.close();
    dialog.onclose = () => resolve(undefined);
    dialog.onsubmit = (event) => {
      event.preventDefault();
      resolve(reason.value);
      dialog.close();
    };
    dialog.showModal();
  });
}
