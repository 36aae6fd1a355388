// What a provider and its resources implement. Nothing here knows about gRPC or protobuf.

export interface Attribute {
  readonly type: 'string' | 'bool' | 'dynamic' | readonly ['map', 'string'];
  readonly use: 'required' | 'optional' | 'computed';
  readonly description: string;
  readonly sensitive?: true;
  /** Read from the configuration, and null in every plan and state. */
  readonly writeOnly?: true;
}

export interface Schema<Values> {
  readonly description: string;
  readonly attributes: { readonly [Name in keyof Values]: Attribute };
}

export interface Diagnostic {
  readonly severity: 'error' | 'warning';
  readonly summary: string;
  readonly detail: string;
  /** The attribute of the block that Terraform should point at. */
  readonly attribute?: string | undefined;
}

/** Fails a call with a diagnostic. Of any other error, Terraform is told only the name. */
export class Refusal extends Error {
  readonly diagnostic: Diagnostic;

  constructor(summary: string, detail: string, attribute?: string) {
    super(summary);
    this.diagnostic = { severity: 'error', summary, detail, attribute };
  }
}

export interface Opened<Values> {
  /** Every attribute, with the configured ones exactly as they came. */
  readonly result: Values;
  /** Comes back in Renew and Close. It holds no secret. */
  readonly handle: string;
  readonly renewAt: number | null;
}

export interface EphemeralResource<Values = object> {
  readonly schema: Schema<Values>;
  /** The configuration may hold unknowns. */
  validate(config: Values): Diagnostic[];
  /** The configuration is wholly known. The signal fires when Terraform is interrupted. */
  open(config: Values, interrupted: AbortSignal): Promise<Opened<Values>>;
  /** Resolves to when to call again, or to null for never. It must not fail: Terraform would stop renewing. */
  renew(handle: string): Promise<number | null>;
  /** Resolves to warnings. An error would fail the run and spoil a saved plan. */
  close(handle: string): Promise<Diagnostic[]>;
}

export interface PlanRequest<Values> {
  /** Null for a resource that is to be created. */
  readonly prior: Values | null;
  readonly config: Values;
  /** Whether the plan just before apply will get this plan's `note` back. */
  readonly carriesNotes: boolean;
  /** The first plan's note, if this is the plan just before apply. */
  readonly note: string | null;
}

export interface Plan<Values> {
  readonly planned: Values;
  /** Attributes whose change replaces the resource. */
  readonly replaceFor?: readonly string[];
  /** Kept in the plan file, so it holds no secret. */
  readonly note?: string | undefined;
  readonly warnings?: readonly Diagnostic[];
}

/** A resource that lives in state alone, so that reading and destroying it take no work. */
export interface ManagedResource<Values = object> {
  readonly schema: Schema<Values>;
  /** The version of its stored state. A later one is refused and left as it is. */
  readonly stateVersion: number;
  validate(client: { readonly allowsWriteOnly: boolean }): Diagnostic[];
  plan(request: PlanRequest<Values>): Plan<Values>;
  /** Fills in what the plan left unknown. */
  apply(planned: Values, config: Values): Values;
}

export interface ProviderDefinition<Config = object> {
  readonly schema: Schema<Config>;
  readonly resources: Readonly<Record<string, ManagedResource>>;
  readonly ephemeralResources: Readonly<Record<string, EphemeralResource>>;
  validate(config: Config): Diagnostic[];
  /** During a plan, the configuration may hold unknowns. */
  configure(config: Config): void;
  /** Lets go of whatever is left, since Terraform skips Close after any failure. It must be quick and never reject. */
  shutDown(): Promise<void>;
}
