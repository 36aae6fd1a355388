// GitHub's REST API for Apps, as it is documented, at an Enterprise Server's path.
import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { jwtVerify } from 'jose';
import { sendJson, serve } from '../support/proxy.ts';

const LEVELS = ['read', 'write', 'admin'];
const REPOSITORIES = { web: 11, api: 12, vault: 13 };
const PERMISSIONS = { contents: 'write', issues: 'read', metadata: 'read' };
export const APP = { app_id: 4242, installation_id: 77 };

export async function startGithub() {
  const { publicKey, privateKey } = generateKeyPairSync('rsa', { modulusLength: 2048 });
  const tokens = new Map<string, { repositories: string[]; permissions: object }>();

  async function isApp(token: string) {
    const options = { algorithms: ['RS256'], requiredClaims: ['iat', 'exp'] };
    const claims: any = await jwtVerify(token, publicKey, options).then(
      ({ payload }) => payload,
      () => undefined,
    );
    const now = Date.now() / 1000;
    return claims?.iss === APP.app_id && claims.iat <= now && claims.exp <= now + 600;
  }

  function mint({ repositories, repository_ids, permissions = PERMISSIONS }: any): [number, object] {
    const byId = (id: number) => Object.keys(REPOSITORIES).find((name) => REPOSITORIES[name] === id);
    const names = [...(repositories ?? []), ...(repository_ids ?? []).map(byId)];
    if (names.some((name) => !Object.hasOwn(REPOSITORIES, name)))
      return [422, { message: 'There is at least one repository that does not exist or is not accessible.' }];
    if (
      Object.entries<string>(permissions).some(
        ([name, level]) => LEVELS.indexOf(level) > LEVELS.indexOf(PERMISSIONS[name]),
      )
    )
      return [422, { message: 'The permissions requested are not granted to this installation.' }];
    const token = `ghs_${randomBytes(190).toString('base64url')}.${randomBytes(190).toString('base64url')}`;
    tokens.set(token, { repositories: names.length > 0 ? names : Object.keys(REPOSITORIES), permissions });
    github.minted += 1;
    const expires_at = new Date(Date.now() + 3_600_000).toISOString().replace(/\.\d+/, '');
    return [
      201,
      { token, expires_at, permissions, repository_selection: names.length > 0 ? 'selected' : 'all' },
    ];
  }

  async function answer(route: string, token: string, body: string): Promise<[number, object?]> {
    if (route === 'DELETE /installation/token')
      return tokens.delete(token) ? [204] : [401, { message: 'Bad credentials' }];
    if (route === 'GET /installation/repositories')
      return tokens.has(token) ? [200, tokens.get(token)] : [401, { message: 'Bad credentials' }];
    if (!(await isApp(token))) return [401, { message: 'A JSON web token could not be decoded' }];
    const installation = `/app/installations/${APP.installation_id}`;
    if (route === `POST ${installation}/access_tokens`) return mint(JSON.parse(body || '{}'));
    const repository = /^GET \/repos\/acme\/(\w+)\/installation$/i.exec(route)?.[1];
    if (route !== `GET ${installation}` && !Object.hasOwn(REPOSITORIES, repository ?? ''))
      return [404, { message: 'Not Found' }];
    return [
      200,
      { id: APP.installation_id, account: { login: 'Acme' }, permissions: PERMISSIONS, suspended_at: null },
    ];
  }

  const github = {
    baseUrl: '',
    privateKey: privateKey.export({ type: 'pkcs1', format: 'pem' }) as string,
    minted: 0,
    routes: [] as string[],
    /** Answers the next request with this method in GitHub's place. */
    interruption: undefined as
      | undefined
      | { method: string; status: number; headers?: object; body?: string },
    stop: () => undefined as void,

    /** What a token reaches, or undefined if it is refused. */
    async reachOf(token: string) {
      const reply = await fetch(`${github.baseUrl}/installation/repositories`, {
        headers: { authorization: `Bearer ${token}` },
      });
      return reply.ok ? reply.json() : undefined;
    },
  };

  const origin = await serve(
    async (request, response, body) => {
      const route = `${request.method} ${request.url!.replace(/^\/api\/v3/, '')}`;
      github.routes.push(route);
      const { interruption } = github;
      if (interruption && interruption.method === request.method) {
        github.interruption = undefined;
        return response
          .writeHead(interruption.status, { ...interruption.headers })
          .end(interruption.body ?? '{"message":"rate limit"}');
      }
      if (!request.headers['user-agent'])
        return sendJson(response, 403, { message: 'A User-Agent is required' });
      const [status, reply] = await answer(
        route,
        request.headers.authorization?.replace('Bearer ', '') ?? '',
        body.toString(),
      );
      return reply ? sendJson(response, status, reply) : response.writeHead(status).end();
    },
    ((stop) => (github.stop = stop)) as any,
  );
  github.baseUrl = `${origin}/api/v3`;
  return github;
}
