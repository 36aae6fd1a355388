// The entry point of the console, the operators' web page: signing in, refreshing and handling clicks.
import { ACTIONS, askForConfirmation } from './actions.ts';
import { loadBoard, ApiError } from './api.ts';
import { boardView } from './board-view.ts';
import { byId, patchChildren } from './dom.ts';

const REFRESH_MS = 2_000;
const TOKEN_KEY = 'sublet-token';

const board = byId('board');
const expandedRunIds = new Set<string>();
let refreshTimer: number | undefined;
/** Numbers the refreshes, so that a slow reply cannot overwrite a newer reply or appear after signing out. */
let latestRefresh = 0;

/** Unchanged text is not written again, because a screen reader would announce the text at every refresh. */
function setText(id: string, text: string): void {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function errorMessage(error: unknown): string {
  return error instanceof Error ? error.message : 'Something went wrong.';
}

function showSignedIn(isSignedIn: boolean): void {
  byId('sign-in').hidden = isSignedIn;
  byId('sign-out').hidden = !isSignedIn;
}

function signOut(message = ''): void {
  sessionStorage.removeItem(TOKEN_KEY);
  latestRefresh += 1;
  clearTimeout(refreshTimer);
  patchChildren(board, []);
  for (const id of ['updated', 'outcome']) setText(id, '');
  setText('trouble', message);
  showSignedIn(false);
  byId('token').focus();
}

async function refresh(): Promise<void> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  if (token === null) return signOut();
  const thisRefresh = ++latestRefresh;
  clearTimeout(refreshTimer);
  const loaded = await loadBoard(token, expandedRunIds).catch((error: Error) => error);
  if (thisRefresh !== latestRefresh) return;
  if (loaded instanceof ApiError && [401, 403].includes(loaded.status)) return signOut(loaded.message);
  const hadFocus = byId('sign-in').contains(document.activeElement) || board.contains(document.activeElement);
  showSignedIn(true);
  if (loaded instanceof Error) {
    setText('trouble', `${loaded.message} What is shown may be out of date.`);
  } else {
    patchChildren(board, boardView(loaded));
    setText('trouble', '');
    setText('updated', `Updated ${new Date(loaded.summary.now).toLocaleTimeString()}`);
  }
  // The refresh may have removed or hidden the focused element.
  if (hadFocus && !board.contains(document.activeElement)) board.focus({ preventScroll: true });
  refreshTimer = setTimeout(refreshIfVisible, REFRESH_MS);
}

function refreshIfVisible(): void {
  if (!document.hidden) void refresh();
}

function toggleRun(id: string): void {
  if (expandedRunIds.has(id)) expandedRunIds.delete(id);
  else expandedRunIds.add(id);
}

/** Expands or collapses a run, or performs an action, as the button's `data-` attributes say. */
async function handleButton({ toggle, action = '', id = '', subject = '' }: DOMStringMap): Promise<void> {
  if (toggle !== undefined) toggleRun(toggle);
  const chosen = ACTIONS[action];
  const reason = chosen && (await askForConfirmation(chosen, subject));
  if (chosen && reason !== undefined) {
    setText('outcome', 'Working…');
    setText(
      'outcome',
      await chosen.perform(sessionStorage.getItem(TOKEN_KEY) ?? '', id, reason).catch(errorMessage),
    );
  }
  await refresh();
}

board.addEventListener('click', ({ target }) => {
  const button = (target as Element).closest('button');
  if (button) void handleButton(button.dataset);
});

byId('sign-in').addEventListener('submit', (event) => {
  event.preventDefault();
  const input = byId<HTMLInputElement>('token');
  const token = input.value.trim();
  input.value = '';
  if (!/^[!-~]+$/.test(token)) return signOut('A token is made of ASCII characters, without spaces.');
  sessionStorage.setItem(TOKEN_KEY, token);
  void refresh();
});

byId('sign-out').addEventListener('click', () => signOut());
document.addEventListener('visibilitychange', refreshIfVisible);
void refresh();
