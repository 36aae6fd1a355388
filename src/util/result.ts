/** The outcome of a step that can be refused. The tag keeps an error from being mistaken for a value. */
export type Result<Value, Failure> =
  | { readonly ok: true; readonly value: Value }
  | { readonly ok: false; readonly error: Failure };
