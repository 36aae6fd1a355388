import { type Static, Type } from 'typebox';
import type { ProviderType } from '../provider-type.ts';
import { checkDuration, Duration, Mapping, Text } from '../settings.ts';

const Settings = Mapping({ type: Type.Literal('token') });

const Audience = Type.String({ minLength: 1, maxLength: 256 });

const With = Mapping({
  scopes: Type.Optional(
    Type.Array(
      Text(
        '^[!#-\\[\\]-~]{1,128}$',
        'a scope of up to 128 ASCII characters without spaces, quotes or backslashes',
      ),
      {
        maxItems: 64,
        uniqueItems: true,
        description: 'What the token may do. A caller may ask for fewer.',
      },
    ),
  ),
  audience: Type.Optional(
    Type.Union([Audience, Type.Array(Audience, { minItems: 1, maxItems: 16 })], {
      description: 'The services that the token is meant for.',
    }),
  ),
  ttl: Type.Optional(Duration('How long the token lives from each renewal. Default 5m.')),
});
export type TokenWith = Static<typeof With>;

export const tokenProviderType: ProviderType<typeof Settings, typeof With> = {
  settings: Settings,
  roleSettings: With,
  checkSettings: () => [],
  checkRole: (role) => [
    ...checkDuration(['with', 'ttl'], role.with.ttl, '1s', '24h'),
    ...Object.keys(role.params).map((name) => ({
      path: ['params', name],
      message: 'cannot be declared: a token role takes only the param scopes, which is built in',
    })),
  ],
  create: async (_settings, context) => (await import('./token-provider.ts')).createTokenProvider(context),
};
