import type { Json } from '../../../aggregates/json.ts';

// What a caller knows of a flow: its name, and what it takes and gives.

export type Flow<Name extends string = string, Input = unknown, Output = Json> = {
  name: Name;
  /** Only for the compiler. */
  readonly '~flow'?: { input: Input; output: Output };
};

/** Any flow, whatever it takes and gives. */
export type SomeFlow = Flow<string, unknown, unknown>;

export type FlowInput<Of extends SomeFlow> = NonNullable<Of['~flow']>['input'];
export type FlowOutput<Of extends SomeFlow> = NonNullable<Of['~flow']>['output'];
