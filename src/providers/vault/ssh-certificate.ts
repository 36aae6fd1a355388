/** How many fields the public key takes up in each type of OpenSSH certificate. See OpenSSH's PROTOCOL.certkeys. */
const KEY_FIELD_COUNTS: readonly (readonly [typePrefix: string, count: number])[] = [
  ['ssh-ed25519-', 1],
  ['ssh-rsa-', 2],
  ['ssh-dss-', 4],
  ['ecdsa-sha2-', 2],
  ['sk-ssh-ed25519-', 2],
  ['sk-ecdsa-sha2-', 3],
];

/** The end of the year 9999. A certificate that is valid for longer counts as never expiring. */
const LATEST_DATE_SECONDS = 253_402_300_799n;

/**
 * Reads the expiry from an OpenSSH certificate, because Vault's reply does not state the expiry.
 * Returns undefined if the certificate never expires or cannot be parsed.
 */
export function sshCertificateExpiry(certificate: string): number | undefined {
  const [type = '', encoded = ''] = certificate.trim().split(' ');
  const keyFieldCount = KEY_FIELD_COUNTS.find(([prefix]) => type.startsWith(prefix))?.[1];
  if (keyFieldCount === undefined) return undefined;
  const bytes = Buffer.from(encoded, 'base64');
  let offset = 0;
  const skipStrings = (count: number): void => {
    for (let skipped = 0; skipped < count; skipped++) offset += 4 + bytes.readUInt32BE(offset);
  };
  try {
    skipStrings(2 + keyFieldCount); // certificate type, nonce, public key
    offset += 8 + 4; // serial number, kind (user or host)
    skipStrings(2); // key id, principals
    offset += 8; // valid after
    const validBefore = bytes.readBigUInt64BE(offset);
    return validBefore > LATEST_DATE_SECONDS ? undefined : Number(validBefore) * 1000;
  } catch {
    return undefined;
  }
}
