import { textAt } from '../../util/json.ts';
import { type Preset, words } from './preset.ts';

/** Each cluster has an issuer of its own, and none tells when a pod has finished. */
export const kubernetes: Preset = {
  sharedIssuers: [],
  pins: {},

  describe(claims) {
    const pod = textAt(claims, 'kubernetes.io', 'pod', 'name');
    const account = textAt(claims, 'sub');
    return {
      account,
      name: words(account?.replace('system:serviceaccount:', ''), pod && `pod ${pod}`),
      url: undefined,
      ids: [],
    };
  },
};
