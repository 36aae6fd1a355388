// The gRPC service `tfplugin6.Provider`, on top of a provider's definition.
import { type ProviderDefinition, Refusal } from './definition.ts';
import * as wire from './gen/tfplugin6.ts';
import type { Method } from './grpc.ts';
import { diagnosticOf, valueOf, wireDiagnostics, wirePath, wireSchema, wireTime, wireValue } from './wire.ts';

type Methods = Readonly<Record<string, Method>>;

/** Whatever the handler throws becomes a diagnostic. */
function method<Request, Response extends { diagnostics?: wire.Diagnostic[] | undefined }>(
  request: wire.MessageFns<Request>,
  response: wire.MessageFns<Response>,
  handle: (request: Request) => Response | Promise<Response>,
): Method {
  return async (bytes) => {
    try {
      return response.encode(await handle(request.decode(bytes))).finish();
    } catch (error) {
      return response.encode({ diagnostics: wireDiagnostics([diagnosticOf(error)]) } as Response).finish();
    }
  };
}

function named<Resource>(resources: Readonly<Record<string, Resource>>, typeName = ''): Resource {
  const resource = Object.hasOwn(resources, typeName) ? resources[typeName] : undefined;
  if (resource) return resource;
  throw new Refusal('Unknown resource type', `The Sublet provider has no "${typeName}".`);
}

function textOf(bytes: Uint8Array | undefined): string {
  return Buffer.from(bytes ?? []).toString();
}

function providerMethods(provider: ProviderDefinition): Methods {
  const schemas = <Resource>(
    resources: Readonly<Record<string, Resource>>,
    schemaOf: (resource: Resource) => wire.Schema,
  ): Record<string, wire.Schema> =>
    Object.fromEntries(Object.entries(resources).map(([name, resource]) => [name, schemaOf(resource)]));
  return {
    GetProviderSchema: async () =>
      wire.SchemaResponse.encode({
        provider: wireSchema(provider.schema),
        resourceSchemas: schemas(provider.resources, ({ schema, stateVersion }) =>
          wireSchema(schema, stateVersion),
        ),
        ephemeralResourceSchemas: schemas(provider.ephemeralResources, ({ schema }) => wireSchema(schema)),
        serverCapabilities: { getProviderSchemaOptional: true },
      }).finish(),

    ValidateProviderConfig: method(
      wire.ValidateProviderRequest,
      wire.SecondFieldDiagnosticsResponse,
      ({ config }) => ({
        diagnostics: wireDiagnostics(provider.validate(valueOf(config) ?? {})),
      }),
    ),

    ConfigureProvider: method(wire.ConfigureRequest, wire.DiagnosticsResponse, ({ config }) => {
      provider.configure(valueOf(config) ?? {});
      return {};
    }),
  };
}

function ephemeralMethods(
  { ephemeralResources: resources }: ProviderDefinition,
  interrupted: () => AbortSignal,
): Methods {
  return {
    ValidateEphemeralResourceConfig: method(
      wire.ConfigRequest,
      wire.DiagnosticsResponse,
      ({ typeName, config }) => ({
        diagnostics: wireDiagnostics(named(resources, typeName).validate(valueOf(config) ?? {})),
      }),
    ),

    OpenEphemeralResource: method(wire.ConfigRequest, wire.OpenResponse, async ({ typeName, config }) => {
      const { result, handle, renewAt } = await named(resources, typeName).open(
        valueOf(config) ?? {},
        interrupted(),
      );
      return { result: wireValue(result), private: Buffer.from(handle), renewAt: wireTime(renewAt) };
    }),

    // OpenTofu hands Close whatever the last Renew returned, so the handle is always sent back.
    RenewEphemeralResource: method(wire.PrivateRequest, wire.RenewResponse, async (request) => ({
      private: request.private,
      renewAt: wireTime(await named(resources, request.typeName).renew(textOf(request.private))),
    })),

    CloseEphemeralResource: method(wire.PrivateRequest, wire.DiagnosticsResponse, async (request) => ({
      diagnostics: wireDiagnostics(await named(resources, request.typeName).close(textOf(request.private))),
    })),
  };
}

function plan({ resources }: ProviderDefinition, request: wire.PlanRequest): wire.PlanResponse {
  const [prior, config] = [valueOf(request.priorState), valueOf(request.config)];
  if (config === null) return { plannedState: wireValue(null) };
  const carriesNotes = request.clientCapabilities?.storePlannedPrivate === true;
  // A replacement is planned in two calls, and the second gets the first's note as its prior data.
  // That is never left over from an apply, which returns none.
  const note = textOf(request.plannedPrivate) || (prior === null ? textOf(request.priorPrivate) : '');
  const made = named(resources, request.typeName).plan({
    prior,
    config,
    carriesNotes,
    note: (carriesNotes && note) || null,
  });
  return {
    plannedState: wireValue(made.planned),
    requiresReplace: made.replaceFor?.map(wirePath),
    plannedPrivate: Buffer.from(made.note ?? ''),
    diagnostics: wireDiagnostics(made.warnings ?? []),
  };
}

function managedMethods(provider: ProviderDefinition): Methods {
  const { resources } = provider;
  return {
    ValidateResourceConfig: method(
      wire.ConfigRequest,
      wire.DiagnosticsResponse,
      ({ typeName, clientCapabilities }) => {
        const allowsWriteOnly = clientCapabilities?.writeOnlyAttributesAllowed === true;
        return { diagnostics: wireDiagnostics(named(resources, typeName).validate({ allowsWriteOnly })) };
      },
    ),

    UpgradeResourceState: method(
      wire.UpgradeRequest,
      wire.StateResponse,
      ({ typeName, version = 0, rawState }) => {
        // Handed back as the JSON that it is, so that no number is rounded on the way.
        if (version <= named(resources, typeName).stateVersion) return { state: { json: rawState?.json } };
        throw new Refusal(
          'State from a newer provider',
          `A newer Sublet provider wrote this ${typeName}. Upgrade the provider.`,
        );
      },
    ),

    ReadResource: method(wire.ReadRequest, wire.StateResponse, ({ currentState }) => ({
      state: currentState,
    })),

    PlanResourceChange: method(wire.PlanRequest, wire.PlanResponse, (request) => plan(provider, request)),

    ApplyResourceChange: method(
      wire.ApplyRequest,
      wire.ApplyResponse,
      ({ typeName, plannedState, config }) => {
        const planned = valueOf(plannedState);
        return {
          newState: wireValue(planned && named(resources, typeName).apply(planned, valueOf(config) ?? {})),
        };
      },
    ),

    ImportResourceState: method(wire.ImportRequest, wire.SecondFieldDiagnosticsResponse, () => {
      throw new Refusal('Nothing to import', "The Sublet provider's resources exist in state alone.");
    }),
  };
}

/** By method name. `interrupted` gives the signal that fires when Terraform is next told to stop. */
export function createMethods(provider: ProviderDefinition, interrupted: () => AbortSignal): Methods {
  return {
    ...providerMethods(provider),
    ...ephemeralMethods(provider, interrupted),
    ...managedMethods(provider),
  };
}
