import { PROVIDER_SCHEMA, type ProviderConfig, validateConfig } from './config.ts';
import type { ProviderDefinition } from './protocol/definition.ts';
import { serve } from './protocol/serve.ts';
import { createLeaseResource } from './resources/lease.ts';
import { createStoreResource } from './resources/store.ts';
import { Secrets } from './secrets.ts';
import { Session } from './session.ts';

const session = new Session();
const secrets = new Secrets();

const provider: ProviderDefinition<ProviderConfig> = {
  schema: PROVIDER_SCHEMA,
  ephemeralResources: { sublet_lease: createLeaseResource(session, secrets) },
  resources: { sublet_store: createStoreResource(secrets) },
  validate: validateConfig,
  configure: (config) => session.configure(config),
  shutDown: () => session.end(),
};

serve(provider);
