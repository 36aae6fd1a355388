// Unary gRPC on Node's own HTTP/2, which starts far faster than a gRPC library does.
import type { ServerHttp2Stream } from 'node:http2';

/** Handles one call: takes the encoded request, and resolves to the encoded response. */
export type Method = (request: Uint8Array) => Promise<Uint8Array>;

const MAX_MESSAGE_BYTES = 64 * 1024 * 1024;

/**
 * Each message starts with one byte that flags compression, which Terraform does not use, and four of length.
 */
const PREFIX_BYTES = 5;

const STATUS = { ok: '0', resourceExhausted: '8', unimplemented: '12', internal: '13' };
const HEADERS = { ':status': 200, 'content-type': 'application/grpc' };

function sendError(stream: ServerHttp2Stream, status: string): void {
  if (!stream.destroyed && !stream.headersSent)
    stream.respond({ ...HEADERS, 'grpc-status': status }, { endStream: true });
}

function sendMessage(stream: ServerHttp2Stream, message: Uint8Array): void {
  if (stream.destroyed) return;
  const prefix = Buffer.alloc(PREFIX_BYTES);
  prefix.writeUInt32BE(message.length, 1);
  stream.respond(HEADERS, { waitForTrailers: true });
  stream.once('wantTrailers', () => stream.sendTrailers({ 'grpc-status': STATUS.ok }));
  stream.end(Buffer.concat([prefix, message]));
}

/** Serves one call. Without a method, the answer is the status `unimplemented`. */
export function serveCall(stream: ServerHttp2Stream, method: Method | undefined): void {
  if (!method) return sendError(stream, STATUS.unimplemented);
  const chunks: Buffer[] = [];
  let size = 0;
  stream.on('data', (chunk: Buffer) => {
    size += chunk.length;
    if (size <= MAX_MESSAGE_BYTES) chunks.push(chunk);
  });
  stream.on('end', () => {
    if (size > MAX_MESSAGE_BYTES) return sendError(stream, STATUS.resourceExhausted);
    const frame = Buffer.concat(chunks);
    const isWellFormed =
      size >= PREFIX_BYTES && frame[0] === 0 && frame.readUInt32BE(1) === size - PREFIX_BYTES;
    if (!isWellFormed) return sendError(stream, STATUS.internal);
    method(frame.subarray(PREFIX_BYTES))
      .then((message) => sendMessage(stream, message))
      .catch(() => sendError(stream, STATUS.internal));
  });
}
