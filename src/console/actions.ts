// What an operator can do from the page, and the dialog that asks for confirmation.
import type { Lease } from '../api/leases.ts';
import type { Receipt } from '../api/runs.ts';
import { callApi } from './api.ts';
import { byId } from './dom.ts';

interface Action {
  readonly question: string;
  readonly consequence: string;
  /** The text of the dialog's confirm button. */
  readonly buttonText: string;
  /** Resolves to a message that describes the outcome. */
  perform(token: string, id: string, reason: string): Promise<string>;
}

function describeOutcome({ role, state, last_error, held_until }: Lease): string {
  if (held_until && !last_error) return `The lease of ${role} is held until its job has stopped.`;
  if (state === 'revoked') return `The lease of ${role} is revoked.`;
  if (state === 'released') return `The lease of ${role} cannot be revoked, and works until it expires.`;
  return `The lease of ${role} is not revoked yet. ${last_error ?? ''}`;
}

function deleteWithReason<Reply>(token: string, path: string, reason: string): Promise<Reply> {
  return callApi(token, 'DELETE', `${path}?${new URLSearchParams({ reason }).toString()}`);
}

export const ACTIONS: Readonly<Record<string, Action>> = {
  end: {
    question: 'End this run?',
    consequence: 'The credentials of the run are revoked, even in the middle of an apply.',
    buttonText: 'End run',
    async perform(token, id, reason) {
      const { leases } = await deleteWithReason<Receipt>(token, `runs/${id}`, reason);
      const notRevoked = leases.filter(({ state, opened_at }) => opened_at !== null && state !== 'revoked');
      return ['The run is ended.', ...new Set(notRevoked.map(describeOutcome))].join(' ');
    },
  },
  revoke: {
    question: 'Revoke this lease?',
    consequence: 'The run continues, and may open another lease.',
    buttonText: 'Revoke',
    perform: async (token, id, reason) =>
      describeOutcome(await deleteWithReason(token, `leases/${id}`, reason)),
  },
  retry: {
    question: 'Try this revocation again?',
    consequence: 'The provider is asked now instead of at the next scheduled retry.',
    buttonText: 'Retry',
    perform: async (token, id, reason) =>
      describeOutcome(await callApi(token, 'POST', `leases/${id}/retry`, { reason })),
  },
};

/**
 * Shows the confirmation dialog. Resolves to the reason that the operator types, or to undefined on cancel.
 */
export function askForConfirmation(
  { question, consequence, buttonText }: Action,
  subject: string,
): Promise<string | undefined> {
  const dialog = byId<HTMLDialogElement>('confirm');
  const reason = byId<HTMLInputElement>('reason');
  byId('question').textContent = question;
  byId('consequence').textContent = `${subject}. ${consequence}`;
  byId('proceed').textContent = buttonText;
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
