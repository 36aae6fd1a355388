import { readFileSync } from 'node:fs';
import { beforeAll, describe, expect, it, onTestFinished } from 'vitest';
import { parseAllDocuments } from 'yaml';
import { startInProcess } from '../support/daemon.ts';
import { codeBlocks } from '../support/docs.ts';
import { haveKubernetes, type Kubernetes, startKubernetes } from '../support/kubernetes.ts';
import { waitFor } from '../support/processes.ts';
import { have, pathOf } from '../support/programs.ts';
import { sendJson, serve } from '../support/proxy.ts';
import { runSublet } from '../support/sublet.ts';
import { configOf, describeContract, type Subject } from './contract.ts';

const SECRETS = '/api/v1/namespaces/ci-access/secrets';

describe.skipIf(!haveKubernetes() || !have('valkey', 'kubectl'))('the kubernetes provider', () => {
  let kubernetes: Kubernetes;
  let subject: Subject;
  let brokerToken: string;

  const secrets = async () => (await kubernetes.request('GET', SECRETS)).body.items;
  const whoIs = async (token: string) =>
    (await kubernetes.request('POST', '/apis/authentication.k8s.io/v1/selfsubjectreviews', {}, token)).body
      .status.userInfo?.username;

  beforeAll(async () => {
    kubernetes = await startKubernetes();
    for (const [namespace, name] of [
      ['sublet', 'sublet'],
      ['ci-access', 'deployer'],
    ]) {
      await kubernetes.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: namespace } });
      await kubernetes.create({ apiVersion: 'v1', kind: 'ServiceAccount', metadata: { name, namespace } });
    }
    for (const document of parseAllDocuments(codeBlocks('docs/providers/kubernetes.md', 'yaml')[1]))
      await kubernetes.create(document.toJS());
    brokerToken = (
      await kubernetes.request('POST', '/api/v1/namespaces/sublet/serviceaccounts/sublet/token', {})
    ).body.status.token;
    await waitFor(
      'the RBAC',
      async () =>
        (await kubernetes.request('DELETE', `${SECRETS}/none`, undefined, brokerToken)).status === 404,
    );
    subject = {
      provider: (address = kubernetes.address) => ({
        type: 'kubernetes',
        address,
        ca_cert_file: kubernetes.caFile,
        token: { env: 'TOKEN' },
      }),
      env: { TOKEN: brokerToken },
      role: {
        with: { namespace: 'ci-access', service_account: 'deployer' },
        files: { KUBECONFIG: 'kubeconfig' },
      },
      traits: { renewable: false, revocable: true, guarded: false, exclusive: false },
      secrets: ['token'],
      works: async ({ token }) => (await whoIs(token)) === 'system:serviceaccount:ci-access:deployer',
      mintCount: async () => (await secrets()).length,
      refusal: {
        role: { with: { namespace: 'ci-access', service_account: 'admin' } },
        cause: /403: .*serviceaccounts\/token/,
        isSeenByCheck: true,
      },
    };
  });

  describeContract(() => subject);

  async function startBroker(address?: string) {
    const broker = await startInProcess(configOf(subject, { role: subject.role }, { address }), subject.env);
    onTestFinished(() => broker.stop());
    return broker;
  }

  it('gives kubectl a kubeconfig that works as it is, and leaves no Secret, not even of a refused open', async () => {
    const broker = await startBroker();
    const script = `${pathOf('kubectl')} auth whoami && ${pathOf('kubectl')} config view --minify | grep namespace`;
    const { code, stdout } = await runSublet(
      ['exec', '--role', 'role', '--', 'sh', '-c', script],
      broker.clientEnv,
    );
    expect([code, stdout]).toEqual([
      0,
      expect.stringMatching(/serviceaccount:ci-access:deployer[^]*namespace: ci-access/),
    ]);
    expect(await secrets()).toEqual([]);
  });

  it("names the Secret after the lease, lasts until the run's deadline, and is not revoked while a finalizer holds it", async () => {
    const run = await (await startBroker()).begin();
    const lease = await run.open('role');
    const [secret] = await secrets();
    expect([secret.metadata.name, secret.data]).toEqual([`sublet-${lease.id.replace('_', '-')}`, undefined]);
    expect(lease.expires_at > (await run.receipt()).deadline).toBe(true);
    expect(atob(JSON.parse(lease.data.kubeconfig).clusters[0].cluster['certificate-authority-data'])).toBe(
      readFileSync(kubernetes.caFile, 'utf8'),
    );

    async function setFinalizers(finalizers: string[]) {
      const [present] = await secrets();
      await kubernetes.request('PUT', `${SECRETS}/${present.metadata.name}`, {
        ...present,
        metadata: { ...present.metadata, finalizers },
      });
    }
    await setFinalizers(['example.com/keep']);
    expect((await run.close(lease)).body).toMatchObject({
      state: 'revoking',
      last_error: expect.stringContaining('finalizer'),
    });
    await setFinalizers([]);
    await expect.poll(() => run.lease(lease)).toMatchObject({ state: 'revoked' });
  });

  it("removes the Secret of an open whose answer was lost, and does not take a proxy's 404 for its absence", async () => {
    let deletes = 0;
    const address = await serve(async ({ method, url }, response, body) => {
      if (method === 'DELETE' && ++deletes === 1) return sendJson(response, 404, {});
      const reply = await kubernetes.request(
        method!,
        url!,
        body.length > 0 ? JSON.parse(body.toString()) : undefined,
        brokerToken,
      );
      return method === 'POST' ? response.destroy() : sendJson(response, reply.status, reply.body);
    });
    const run = await (await startBroker(address)).begin();
    expect((await run.tryOpen('role')).status).toBe(503);
    expect(await secrets()).toHaveLength(1);
    await expect
      .poll(() => run.receipt())
      .toMatchObject({ leases: [{ state: 'revoked', reason: 'provider_error', opened_at: null }] });
    expect([await secrets(), deletes]).toEqual([[], 2]);
  });
});
