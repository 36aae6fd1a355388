/** How many fields each type's public key has in an OpenSSH certificate (PROTOCOL.certkeys). */
const KEY_FIELDS: readonly (readonly [prefix: string, count: number])[] = [
  ['ssh-ed25519-', 1],
  ['ssh-rsa-', 2],
  ['ssh-dss-', 4],
  ['ecdsa-sha2-', 2],
  ['sk-ssh-ed25519-', 2],
  ['sk-ecdsa-sha2-', 3],
];

const LATEST_DATE_SECONDS = 253_402_300_799n;

/** When an OpenSSH certificate expires, which Vault's reply does not say. Undefined if never or unreadable. */
export function sshCertificateExpiry(certificate: string): number | undefined {
  const [type = '', encoded = ''] = certificate.trim().split(' ');
  const keyFields = KEY_FIELDS.find(([prefix]) => type.startsWith(prefix))?.[1];
  if (keyFields === undefined) return undefined;
  const bytes = Buffer.from(encoded, 'base64');
  let offset = 0;
  const skipStrings = (count: number): void => {
    for (let skipped = 0; skipped < count; skipped++) offset += 4 + bytes.readUInt32BE(offset);
  };
  try {
    skipStrings(2 + keyFields); // type, nonce, key
    offset += 8 + 4; // serial, user or host
    skipStrings(2); // key id, principals
    const validBefore = bytes.readBigUInt64BE(offset + 8);
    return validBefore > LATEST_DATE_SECONDS ? undefined : Number(validBefore) * 1000;
  } catch {
    return undefined;
  }
}
