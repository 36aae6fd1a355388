// Creates a throwaway self-signed certificate. The DER is written by hand, because loading an X.509 library
// would take longer than all the rest of the provider's start.
import { generateKeyPairSync, sign } from 'node:crypto';

export interface Certificate {
  readonly der: Buffer;
  /** The certificate in PEM. */
  readonly cert: string;
  /** The private key in PEM. */
  readonly key: string;
}

/**
 * The ASN.1 tags that the certificate uses. The last three have their meaning only at their places in X.509.
 */
const TAG = {
  integer: 0x02,
  bitString: 0x03,
  octetString: 0x04,
  objectId: 0x06,
  utf8String: 0x0c,
  utcTime: 0x17,
  generalizedTime: 0x18,
  sequence: 0x30,
  set: 0x31,
  dnsName: 0x82,
  version: 0xa0,
  extensions: 0xa3,
};

/** One DER element: the tag, the length and the contents. */
function element(tag: number, ...contents: Buffer[]): Buffer {
  const body = Buffer.concat(contents);
  const size = body.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const sequence = (...contents: Buffer[]): Buffer => element(TAG.sequence, ...contents);
const integer = (value: number): Buffer => element(TAG.integer, Buffer.from([value]));
const objectId = (hex: string): Buffer => element(TAG.objectId, Buffer.from(hex, 'hex'));

/** Object identifiers, DER-encoded, in hex. */
const ECDSA_WITH_SHA256 = '2a8648ce3d040302';
const COMMON_NAME = '550403';
const SUBJECT_ALT_NAME = '551d11';

/**
 * A certificate for `localhost`, the name that Terraform expects. Terraform trusts it only for this process.
 */
export function createCertificate(): Certificate {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const host = Buffer.from('localhost');
  const algorithm = sequence(objectId(ECDSA_WITH_SHA256));
  const name = sequence(element(TAG.set, sequence(objectId(COMMON_NAME), element(TAG.utf8String, host))));
  // The key exists only as long as the process, so the certificate can be valid forever, whatever the clock
  // says.
  const validity = sequence(
    element(TAG.utcTime, Buffer.from('700101000000Z')),
    element(TAG.generalizedTime, Buffer.from('99991231235959Z')),
  );
  const subjectAltName = sequence(
    objectId(SUBJECT_ALT_NAME),
    element(TAG.octetString, sequence(element(TAG.dnsName, host))),
  );
  const toBeSigned = sequence(
    element(TAG.version, integer(2)), // version 3
    integer(1), // serial number
    algorithm,
    name, // issuer
    validity,
    name, // subject
    publicKey.export({ type: 'spki', format: 'der' }),
    element(TAG.extensions, sequence(subjectAltName)),
  );
  const der = sequence(
    toBeSigned,
    algorithm,
    element(TAG.bitString, Buffer.from([0]), sign('sha256', toBeSigned, privateKey)),
  );
  return {
    der,
    cert: `-----BEGIN CERTIFICATE-----\n${der.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----\n`,
    key: privateKey.export({ type: 'sec1', format: 'pem' }).toString(),
  };
}
