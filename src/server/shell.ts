import type { FastifyReply } from 'fastify';

/** Lines for `eval`. Inside single quotes a shell gives no character a meaning; the names have passed an allow-list. */
export function sendExports(reply: FastifyReply, variables: Readonly<Record<string, string>>): FastifyReply {
  const lines = Object.entries(variables).map(
    ([name, value]) => `export ${name}='${value.replaceAll("'", `'\\''`)}'\n`,
  );
  return reply.code(201).type('text/plain; charset=utf-8').send(lines.join(''));
}
