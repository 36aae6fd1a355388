import { ProviderError } from '../../leases/ports/provider.ts';
import { failureOfStatus, readProviderSecret } from '../failures.ts';
import { Http, type HttpReply, textOf } from '../http.ts';
import type { ProviderContext } from '../provider-type.ts';
import { scrub } from '../scrub.ts';
import { POD_FOLDER, POD_TOKEN, trimSlash } from '../settings.ts';
import type { KubernetesSettings } from './settings.ts';

export const KUBERNETES_CALL_MS = 10_000;

export class KubernetesRefusal extends ProviderError {
  /** The API server itself says so, and not a proxy in front of it. */
  readonly isNotFound: boolean;

  constructor({ status, body }: HttpReply, token: string) {
    const text = scrub(textOf(body, 'message') ?? 'no reason given', [token]);
    super(failureOfStatus(status), `Kubernetes answered ${status}: ${text}`, { unanswered: status >= 500 });
    this.isNotFound = textOf(body, 'reason') === 'NotFound' && textOf(body, 'details', 'name') !== undefined;
  }
}

export class KubernetesApi {
  readonly address: string;
  readonly #settings: KubernetesSettings;
  readonly #context: ProviderContext;
  #trust: { readonly ca: string | undefined; readonly http: Http } | undefined;

  constructor(settings: KubernetesSettings, context: ProviderContext) {
    this.address = trimSlash(settings.address ?? 'https://kubernetes.default.svc');
    this.#settings = settings;
    this.#context = context;
  }

  get ca(): string | undefined {
    return this.#trusted().ca;
  }

  /** Reads the token anew each time, because the kubelet rotates it. */
  async call(method: string, path: string, json?: unknown): Promise<unknown> {
    const token = readProviderSecret(this.#context, this.#settings.token ?? POD_TOKEN);
    const headers = { authorization: `Bearer ${token}`, accept: 'application/json' };
    const reply = await this.#trusted().http.send({
      uri: this.address + path,
      method,
      json,
      headers,
      timeoutMs: KUBERNETES_CALL_MS,
    });
    if (reply.status >= 300) throw new KubernetesRefusal(reply, token);
    if (textOf(reply.body, 'kind')) return reply.body;
    throw new ProviderError('unavailable', "The provider's address answered, but not as Kubernetes does.");
  }

  async close(): Promise<void> {
    await this.#trust?.http.close();
  }

  /** At first use, so that a broker outside a pod starts and says what it lacks. */
  #trusted(): { readonly ca: string | undefined; readonly http: Http } {
    if (this.#trust) return this.#trust;
    const { address, ca_cert_file: file } = this.#settings;
    const podCa = (): string | undefined =>
      address ? undefined : readProviderSecret(this.#context, { file: `${POD_FOLDER}/ca.crt` });
    const ca = file ? this.#context.readFile(file) : podCa();
    return (this.#trust = { ca, http: new Http('Kubernetes', ca, KUBERNETES_CALL_MS) });
  }
}
