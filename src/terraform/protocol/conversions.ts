// Converts between the types of definition.ts and the protocol's protobuf messages.
import { type Attribute, type Diagnostic, DiagnosticError, type Schema } from './definition.ts';
import * as wire from './gen/tfplugin6.ts';
import { decodeValue, encodeValue } from './values.ts';

export function fromWireValue(value: wire.DynamicValue | undefined): object | null {
  try {
    return decodeValue(value?.msgpack) as object | null;
  } catch {
    // The msgpack library refuses this key, to prevent prototype pollution.
    throw new DiagnosticError(
      'Unsupported value',
      'The Sublet provider cannot take a map or an object with the key "__proto__".',
    );
  }
}

export function toWireValue(value: object | null): wire.DynamicValue {
  return { msgpack: encodeValue(value) };
}

export function toWirePath(attribute: string): wire.AttributePath {
  return { steps: [{ attributeName: attribute }] };
}

export function toWireTime(at: number | null): wire.Timestamp | undefined {
  return at === null ? undefined : { seconds: Math.floor(at / 1000), nanos: Math.floor(at % 1000) * 1e6 };
}

export function toWireDiagnostics(diagnostics: readonly Diagnostic[]): wire.Diagnostic[] {
  return diagnostics.map(({ severity, summary, detail, attribute }) => ({
    severity: severity === 'error' ? wire.Diagnostic_Severity.ERROR : wire.Diagnostic_Severity.WARNING,
    summary,
    detail,
    attribute: attribute === undefined ? undefined : toWirePath(attribute),
  }));
}

/** The message of an unexpected error is left out, because the message could quote a secret. */
export function diagnosticFromError(error: unknown): Diagnostic {
  if (error instanceof DiagnosticError) return error.diagnostic;
  const name = error instanceof Error ? error.name : 'error';
  return {
    severity: 'error',
    summary: 'The Sublet provider had an internal error',
    detail: `An unexpected ${name} occurred.`,
  };
}

export function toWireSchema({ description, attributes }: Schema<object>, version = 0): wire.Schema {
  const wireAttributes = Object.entries(attributes as Record<string, Attribute>).map(([name, attribute]) => ({
    name,
    type: Buffer.from(JSON.stringify(attribute.type)),
    description: attribute.description,
    [attribute.use]: true,
    sensitive: attribute.sensitive,
    writeOnly: attribute.writeOnly,
  }));
  return { version, block: { description, attributes: wireAttributes } };
}
