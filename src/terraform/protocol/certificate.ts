// A throwaway self-signed certificate. Written out in DER, since an X.509 library would add more to each
// start than the rest of the provider takes.
import { generateKeyPairSync, sign } from 'node:crypto';

export interface Certificate {
  readonly der: Buffer;
  readonly cert: string;
  readonly key: string;
}

function element(tag: number, ...contents: Buffer[]): Buffer {
  const body = Buffer.concat(contents);
  const size = body.length;
  const length = size < 0x80 ? [size] : size < 0x100 ? [0x81, size] : [0x82, size >> 8, size & 0xff];
  return Buffer.concat([Buffer.from([tag, ...length]), body]);
}

const sequence = (...contents: Buffer[]): Buffer => element(0x30, ...contents);
const integer = (value: number): Buffer => element(0x02, Buffer.from([value]));
const objectId = (hex: string): Buffer => element(0x06, Buffer.from(hex, 'hex'));

const ECDSA_WITH_SHA256 = '2a8648ce3d040302';
const COMMON_NAME = '550403';
const SUBJECT_ALT_NAME = '551d11';

/** For the name `localhost`, which Terraform expects. Terraform trusts this one certificate for one process. */
export function createCertificate(): Certificate {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const host = Buffer.from('localhost');
  const algorithm = sequence(objectId(ECDSA_WITH_SHA256));
  const name = sequence(element(0x31, sequence(objectId(COMMON_NAME), element(0x0c, host))));
  // The key dies with the process, so no dates are needed to bound it, and no clock can be wrong.
  const always = sequence(
    element(0x17, Buffer.from('700101000000Z')),
    element(0x18, Buffer.from('99991231235959Z')),
  );
  const dnsName = sequence(objectId(SUBJECT_ALT_NAME), element(0x04, sequence(element(0x82, host))));
  const signed = sequence(
    element(0xa0, integer(2)), // version 3
    integer(1), // serial number
    algorithm,
    name,
    always,
    name,
    publicKey.export({ type: 'spki', format: 'der' }),
    element(0xa3, sequence(dnsName)),
  );
  const der = sequence(
    signed,
    algorithm,
    element(0x03, Buffer.from([0]), sign('sha256', signed, privateKey)),
  );
  return {
    der,
    cert: `-----BEGIN CERTIFICATE-----\n${der.toString('base64').replace(/.{1,64}/g, '$&\n')}-----END CERTIFICATE-----\n`,
    key: privateKey.export({ type: 'sec1', format: 'pem' }).toString(),
  };
}
