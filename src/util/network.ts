/** Whether a host is this machine. An IPv6 address may stand in brackets, as it does in a URL. */
export function isLoopback(host: string): boolean {
  return /^(localhost|127(\.\d+){3}|::1|\[::1\])$/.test(host);
}

/**
 * Classifies the code of a Node network error: `certificate` if the peer's certificate was refused,
 * `protocol` if the peer does not speak TLS as expected, and undefined if TLS is not the cause.
 */
export function tlsFailureOf(code: string): 'certificate' | 'protocol' | undefined {
  if (/CERT|SELF_SIGNED|UNABLE_TO/.test(code)) return 'certificate';
  return /ERR_SSL|EPROTO/.test(code) ? 'protocol' : undefined;
}

/** A certificate chain and its private key, both in PEM. */
export interface TlsKeyPair {
  readonly cert: string;
  readonly key: string;
}

/** A URL or a path without its trailing slash. */
export function trimSlash(text: string): string {
  return text.replace(/\/$/, '');
}
