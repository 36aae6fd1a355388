const MAX_TEXT_LENGTH = 500;

/** A provider's own words, fit to be stored and shown. It may quote its plugins, and a proxy may quote the request. */
export function scrub(text: string, secrets: readonly string[]): string {
  return secrets
    .filter((secret) => secret.length > 0)
    .reduce((rest, secret) => rest.replaceAll(secret, '[secret]'), text)
    .replace(/\bhv[sbr]\.[\w.-]{16,}/g, '[secret]')
    .replace(/(:\/\/[^\s:/@]*:)\S+@/g, '$1[secret]@')
    .replace(/\b(password|identified by)(\s*=\s*|\s+(?=['"]))('[^']*'|"[^"]*"|\S+)/gi, '$1 [secret]')
    .replace(/at or near "'[^']*'"/g, 'at or near a quoted value')
    .replace(/\s+/g, ' ')
    .trim()
    .replace(/^\d+ errors? occurred: \* /, '')
    .slice(0, MAX_TEXT_LENGTH);
}
