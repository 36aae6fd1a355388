import { type Static, Type } from 'typebox';
import type { RoleSettings } from '../provider-type.ts';
import { ANY_CLAIM, Duration, FilePath, Mapping, Secret, Text, Url } from '../settings.ts';

export const KubernetesSettings = Mapping({
  type: Type.Literal('kubernetes'),
  address: Type.Optional(
    Url('https://kubernetes.example.com:6443', "The API server. Default: the pod's own."),
  ),
  public_address: Type.Optional(
    Url('https://kubernetes.example.com:6443', 'For the kubeconfig. Default: address.'),
  ),
  ca_cert_file: Type.Optional(
    FilePath("PEM certificates to trust for the API server. Default without address: the pod's."),
  ),
  token: Type.Optional(Secret("The broker's token. Default without address: the pod's.")),
});
export type KubernetesSettings = Static<typeof KubernetesSettings>;

const LETTER = `([a-z0-9]|${ANY_CLAIM})`;

export const KubernetesWith = Mapping({
  namespace: Text(`^${LETTER}(${LETTER}|-){0,62}$`, 'a name of small letters, digits and "-"'),
  service_account: Text(`^${LETTER}(${LETTER}|[.-]){0,252}$`, 'a name of small letters, digits, "." and "-"'),
  audiences: Type.Optional(
    Type.Array(Type.String({ minLength: 1, maxLength: 256 }), {
      minItems: 1,
      maxItems: 16,
      description: 'Default: the API server.',
    }),
  ),
  ttl: Type.Optional(
    Duration("How long the token works if it is not revoked. Default: until the run's deadline."),
  ),
});
export type KubernetesRole = RoleSettings<Static<typeof KubernetesWith>>;
