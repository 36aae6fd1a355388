import type { FastifyReply } from 'fastify';

/**
 * Answers `?format=shell` with `export` lines for a shell to `eval`. Each value stands in single quotes, inside which
 * a shell interprets nothing. The names need no quoting, since the configuration allows only plain names.
 */
export function sendShellExports(
  reply: FastifyReply,
  variables: Readonly<Record<string, string>>,
): FastifyReply {
  const lines = Object.entries(variables).map(
    ([name, value]) => `export ${name}='${value.replaceAll("'", `'\\''`)}'\n`,
  );
  return reply.code(201).type('text/plain; charset=utf-8').send(lines.join(''));
}
