const MAX_TEXT_LENGTH = 500;

const VAULT_TOKEN = /\bhv[sbr]\.[\w.-]{16,}/g;
const PASSWORD_IN_URL = /(:\/\/[^\s:/@]*:)\S+@/g;
const PASSWORD_IN_SQL_OR_DSN = /\b(password|identified by)(\s*=\s*|\s+(?=['"]))('[^']*'|"[^"]*"|\S+)/gi;
const LITERAL_IN_POSTGRES_SYNTAX_ERROR = /at or near "'[^']*'"/g;
const VAULT_ERROR_LIST_HEADING = /^\d+ errors? occurred: \* /;

/**
 * Makes a provider's error text safe to store and show: one short line, without the given secrets or anything that
 * looks like a secret. A provider may quote the database behind it, and a proxy may quote the request.
 */
export function scrub(text: string, secrets: readonly string[]): string {
  return secrets
    .filter((secret) => secret.length > 0)
    .reduce((scrubbed, secret) => scrubbed.replaceAll(secret, '[secret]'), text)
    .replace(VAULT_TOKEN, '[secret]')
    .replace(PASSWORD_IN_URL, '$1[secret]@')
    .replace(PASSWORD_IN_SQL_OR_DSN, '$1 [secret]')
    .replace(LITERAL_IN_POSTGRES_SYNTAX_ERROR, 'at or near a quoted value')
    .replace(/\s+/g, ' ')
    .trim()
    .replace(VAULT_ERROR_LIST_HEADING, '')
    .slice(0, MAX_TEXT_LENGTH);
}
