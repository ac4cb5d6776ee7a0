import type { Json } from '../../../aggregates/json.ts';

// What the compiler knows of the steps written so far. A step that may be skipped, or may fail and be handled, is
// optional to every later step that could run without it.

export type Flat<Value> = { [Key in keyof Value]: Value[Key] } & {};

export type StepError = { code: string; message: string };

// These two take their parts as arguments, which the compiler works out at once. Left for later, they would nest as
// deep as the flow is long.

export interface KnownStep<Output = unknown, From = string, Ended = string, Succeeded = string> {
  output: Output;
  /** The steps that it follows. */
  sources: From;
  /** Every step that has ended when it begins. */
  before: Ended;
  /** Those that have succeeded if it has, itself among them. */
  sure: Succeeded;
}

export interface Known<
  All = Record<string, KnownStep>,
  Last = string,
  Doubtful = string,
  Followed = string,
  Around = object,
  Outer = object,
  OuterErrors = object,
> {
  steps: All;
  /** The step above. */
  last: Last;
  /** Steps with a condition, steps that handle an error, and those whose error is handled. */
  doubtful: Doubtful;
  /** Steps that another follows. */
  followed: Followed;
  /** What the flow, and any map or loop around these steps, adds to a function's context. */
  around: Around;
  /** The outputs and errors of the steps before that map or loop. */
  outer: Outer;
  outerErrors: OuterErrors;
}

export type Beginning<
  Start,
  Around extends object,
  Outer extends object = object,
  Errors extends object = object,
> = Known<Record<'start', KnownStep<Start, never, never, 'start'>>, 'start', never, never, Around, Outer, Errors>;

export type KeyIn<K extends Known> = keyof K['steps'] & string;

/** One step, or several. */
export type Keys<K extends Known> = KeyIn<K> | readonly [KeyIn<K>, ...KeyIn<K>[]];

type Each<Given> = Given extends readonly (infer Key extends string)[] ? Key : Given & string;

type OutputAt<K extends Known, Key> = K['steps'][Key & KeyIn<K>]['output'];

/** Where a step stands: after these steps, or on their errors. */
export type Position = { after: unknown; onError: unknown; when: unknown };

type Handled<At extends Position> = Each<At['onError']>;

type Named<K extends Known, At extends Position> = [At['onError']] extends [never]
  ? [At['after']] extends [never]
    ? K['last']
    : At['after']
  : At['onError'];

type Sources<K extends Known, At extends Position> = Each<Named<K, At>> & KeyIn<K>;

type Before<K extends Known, Source extends KeyIn<K>> = Source | K['steps'][Source]['before'];

/** Those of `Key` that have succeeded whichever of the sources has. */
type SharedBy<K extends Known, Source extends KeyIn<K>, Key extends string> = Key extends unknown
  ? [Source extends unknown ? (Key extends K['steps'][Source]['sure'] ? never : Source) : never] extends [never]
    ? Key
    : never
  : never;

/** A step that nothing casts doubt on has succeeded if one of its sources has. */
type Follows<K extends Known, Key extends string, Given> = Key extends Given
  ? true
  : Key extends K['doubtful']
    ? false
    : Follows<K, K['steps'][Key]['sources'], Given>;

type Implied<K extends Known, Key extends string, Given> = Key extends unknown
  ? true extends Follows<K, Key, Given>
    ? Key
    : never
  : never;

type Sure<K extends Known, At extends Position, Source extends KeyIn<K> = Sources<K, At>> = Implied<
  Omit<K, 'doubtful'> & { doubtful: K['doubtful'] | Handled<At> },
  Before<K, Source>,
  Exclude<SharedBy<K, Source, Before<K, Source>>, Handled<At>>
>;

type Outputs<K extends Known, Key extends string, Certain> = Flat<
  { [Each in Extract<Key, Certain>]: OutputAt<K, Each> } & { [Each in Exclude<Key, Certain>]?: OutputAt<K, Each> }
>;

type IsOne<Key, All = Key> = Key extends unknown ? ([All] extends [Key] ? true : false) : never;

/** A step's own input: the output of the one before it, or those of several by key. */
export type Incoming<K extends Known, At extends Position> = [At['onError']] extends [never]
  ? IsOne<Sources<K, At>> extends true
    ? OutputAt<K, Sources<K, At>>
    : Outputs<K, Sources<K, At>, Sure<K, At>>
  : IsOne<Handled<At>> extends true
    ? { error: StepError }
    : { [Key in Handled<At>]?: { error: StepError } };

type Earlier<K extends Known, At extends Position> = Exclude<Before<K, Sources<K, At>>, 'start'>;

export type StepsAt<K extends Known, At extends Position> = Flat<K['outer'] & Outputs<K, Earlier<K, At>, Sure<K, At>>>;

export type ErrorsAt<K extends Known, At extends Position> = Flat<
  K['outerErrors'] & { [Key in Exclude<Earlier<K, At>, Sure<K, At>>]?: StepError }
>;

/** What a step can read besides its own input. */
export type Readable<K extends Known, At extends Position> = K['around'] & {
  /** The outputs of the steps before this one. */
  steps: StepsAt<K, At>;
  /** Why steps before this one failed. */
  errors: ErrorsAt<K, At>;
};

export type With<K extends Known, Key extends string, At extends Position, Output> = Known<
  K['steps'] & Record<Key, KnownStep<Output, Sources<K, At>, Before<K, Sources<K, At>>, Key | Sure<K, At>>>,
  Key,
  K['doubtful'] | Handled<At> | ([At['when'] | At['onError']] extends [never] ? never : Key),
  K['followed'] | Exclude<Sources<K, At>, Handled<At>>,
  K['around'],
  K['outer'],
  K['outerErrors']
>;

type Ends<K extends Known> = Exclude<KeyIn<K>, K['followed'] | 'start'>;

/** The output of the step that nothing follows, or those of several by key. */
export type Result<K extends Known> =
  IsOne<Ends<K>> extends true
    ? OutputAt<K, Ends<K>> | ([Implied<K, Ends<K>, 'start'>] extends [never] ? null : never)
    : Outputs<K, Ends<K>, Implied<K, Ends<K>, 'start'>>;

export type AllOutputs<K extends Known> = { [Key in KeyIn<K>]: OutputAt<K, Key> };

type AtPath<Value, Path extends string> = Path extends `${infer Head}.${infer Rest}`
  ? AtPath<AtPath<Value, Head>, Rest>
  : Path extends keyof NonNullable<Value>
    ? NonNullable<Value>[Path]
    : Json;

/** An item of the list that a CEL expression gives. Only a plain path, such as `steps.find.orders`, has a known type. */
export type ItemOf<K extends Known, At extends Position, Items extends string> =
  NonNullable<AtPath<Readable<K, At> & { incoming: Incoming<K, At> }, Items>> extends readonly (infer Item)[]
    ? Item
    : Json;
