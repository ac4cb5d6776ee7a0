import type { Json } from '../../aggregates/json.ts';

/** A value as the log gives it back: a Date, for one, has become text, and nothing has become null. */
export type Recorded<Value> = unknown extends Value
  ? Json
  : // biome-ignore lint/suspicious/noConfusingVoidType: it is what a function with no return statement gives.
    Value extends undefined | void
    ? null
    : Written<Value>;

type Written<Value> = Value extends Json
  ? Value
  : Value extends { toJSON(): infer Text }
    ? Text
    : Value extends object
      ? { [Key in keyof Value]: Written<Value[Key]> }
      : Value;
