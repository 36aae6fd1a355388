// Unary gRPC on Node's own HTTP/2, which starts far faster than a gRPC library does.
import type { ServerHttp2Stream } from 'node:http2';

export type Method = (request: Uint8Array) => Promise<Uint8Array>;

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

/** A flag for compression, which Terraform does not use, and then the length. */
const PREFIX_BYTES = 5;

const STATUS = { ok: '0', resourceExhausted: '8', unimplemented: '12', internal: '13' };
const HEADERS = { ':status': 200, 'content-type': 'application/grpc' };

function fail(stream: ServerHttp2Stream, status: string): void {
  if (!stream.destroyed && !stream.headersSent)
    stream.respond({ ...HEADERS, 'grpc-status': status }, { endStream: true });
}

function reply(stream: ServerHttp2Stream, message: Uint8Array): void {
  if (stream.destroyed) return;
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  stream.respond(HEADERS, { waitForTrailers: true });
  stream.once('wantTrailers', () => stream.sendTrailers({ 'grpc-status': STATUS.ok }));
  stream.end(Buffer.concat([prefix, message]));
}

/** Serves one call. Without a method, it answers that there is none. */
export function serveCall(stream: ServerHttp2Stream, method: Method | undefined): void {
  if (!method) return fail(stream, STATUS.unimplemented);
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MAX_MESSAGE_BYTES) chunks.push(chunk);
  });
  stream.on('end', () => {
    if (size > MAX_MESSAGE_BYTES) return fail(stream, STATUS.resourceExhausted);
    const frame = Buffer.concat(chunks);
    const isWhole = size >= PREFIX_BYTES && frame[0] === 0 && frame.readUInt32BE(1) === size - PREFIX_BYTES;
    if (!isWhole) return fail(stream, STATUS.internal);
    method(frame.subarray(PREFIX_BYTES))
      .then((message) => reply(stream, message))
      .catch(() => fail(stream, STATUS.internal));
  });
}
