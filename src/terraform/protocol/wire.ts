// Translates between the definitions' terms and protobuf messages.
import { type Attribute, type Diagnostic, Refusal, type Schema } from './definition.ts';
import * as wire from './gen/tfplugin6.ts';
import { decodeValue, encodeValue } from './values.ts';

export function valueOf(value: wire.DynamicValue | undefined): object | null {
  try {
    return decodeValue(value?.msgpack) as object | null;
  } catch {
    throw new Refusal(
      'Unsupported value',
      'The Sublet provider cannot take a map or an object with the key "__proto__".',
    );
  }
}

export function wireValue(value: object | null): wire.DynamicValue {
  return { msgpack: encodeValue(value) };
}

export function wirePath(attribute: string): wire.AttributePath {
  return { steps: [{ attributeName: attribute }] };
}

export function wireTime(at: number | null): wire.Timestamp | undefined {
  return at === null ? undefined : { seconds: Math.floor(at / 1000), nanos: Math.floor(at % 1000) * 1e6 };
}

export function wireDiagnostics(diagnostics: readonly Diagnostic[]): wire.Diagnostic[] {
  return diagnostics.map(({ severity, summary, detail, attribute }) => ({
    severity: severity === 'error' ? wire.Diagnostic_Severity.ERROR : wire.Diagnostic_Severity.WARNING,
    summary,
    detail,
    attribute: attribute === undefined ? undefined : wirePath(attribute),
  }));
}

/** A foreign error's message could quote a secret. */
export function diagnosticOf(error: unknown): Diagnostic {
  if (error instanceof Refusal) return error.diagnostic;
  const name = error instanceof Error ? error.name : 'error';
  return {
    severity: 'error',
    summary: 'The Sublet provider hit a fault',
    detail: `An unexpected ${name} occurred.`,
  };
}

export function wireSchema({ description, attributes }: Schema<object>, version = 0): wire.Schema {
  const described = Object.entries(attributes as Record<string, Attribute>).map(([name, attribute]) => ({
    name,
    type: Buffer.from(JSON.stringify(attribute.type)),
    description: attribute.description,
    [attribute.use]: true,
    sensitive: attribute.sensitive,
    writeOnly: attribute.writeOnly,
  }));
  return { version, block: { description, attributes: described } };
}
