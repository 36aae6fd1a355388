import { ACTIONS, confirmed } from './actions.ts';
import { loadBoard, Refusal } from './api.ts';
import { boardView } from './board-view.ts';
import { byId, patch } from './dom.ts';

const REFRESH_MS = 2_000;
const TOKEN_KEY = 'sublet-token';

const board = byId('board');
const openRuns = new Set<string>();
let timer: number | undefined;
/** Only the answer to the latest refresh is shown. */
let refreshes = 0;

/** Only a change is written, or a screen reader would repeat it at each refresh. */
function show(id: string, text: string): void {
  if (byId(id).textContent !== text) byId(id).textContent = text;
}

function causeOf(error: unknown): string {
  return error instanceof Error ? error.message : 'Something went wrong.';
}

function showSignedIn(isSignedIn: boolean): void {
  byId('sign-in').hidden = isSignedIn;
  byId('sign-out').hidden = !isSignedIn;
}

function signOut(why = ''): void {
  sessionStorage.removeItem(TOKEN_KEY);
  refreshes += 1;
  clearTimeout(timer);
  patch(board, []);
  for (const id of ['updated', 'outcome']) show(id, '');
  show('trouble', why);
  showSignedIn(false);
  byId('token').focus();
}

async function refresh(): Promise<void> {
  const token = sessionStorage.getItem(TOKEN_KEY);
  if (token === null) return signOut();
  const number = ++refreshes;
  clearTimeout(timer);
  const loaded = await loadBoard(token, openRuns).catch((error: Error) => error);
  if (number !== refreshes) return;
  if (loaded instanceof Refusal && [401, 403].includes(loaded.status)) return signOut(loaded.message);
  const hadFocus = byId('sign-in').contains(document.activeElement) || board.contains(document.activeElement);
  showSignedIn(true);
  if (loaded instanceof Error) {
    show('trouble', `${loaded.message} What is shown may be out of date.`);
  } else {
    patch(board, boardView(loaded));
    show('trouble', '');
    show('updated', `Updated ${new Date(loaded.summary.now).toLocaleTimeString()}`);
  }
  // What had the focus may be gone.
  if (hadFocus && !board.contains(document.activeElement)) board.focus({ preventScroll: true });
  timer = setTimeout(() => !document.hidden && void refresh(), REFRESH_MS);
}

async function onPress({ toggle, action = '', id = '', subject = '' }: DOMStringMap): Promise<void> {
  if (toggle !== undefined && !openRuns.delete(toggle)) openRuns.add(toggle);
  const chosen = ACTIONS[action];
  const reason = chosen && (await confirmed(chosen, subject));
  if (chosen && reason !== undefined) {
    show('outcome', 'Working…');
    show('outcome', await chosen.perform(sessionStorage.getItem(TOKEN_KEY) ?? '', id, reason).catch(causeOf));
  }
  await refresh();
}

board.addEventListener('click', ({ target }) => {
  const button = (target as Element).closest('button');
  if (button) void onPress(button.dataset);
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
document.addEventListener('visibilitychange', () => !document.hidden && void refresh());
void refresh();
