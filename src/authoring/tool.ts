import { mayRunAgain } from '../../aggregates/definition/definition.ts';
import type { ContextEntry } from '../../aggregates/input.ts';
import type { Json, JsonObject } from '../../aggregates/json.ts';
import type { Principal } from '../../aggregates/principal.ts';
import type { InputOf, OutputOf, Schema } from './schema.ts';

/** The run that the user's code is called for. */
export type RunContext = {
  runId: string;
  threadId?: string;
  /** Whoever started the run. */
  principal: Principal;
  /** The state shared with the front end. Like `context` and `forwardedProps`, it is whatever the client sent. */
  state: Json | undefined;
  context: ContextEntry[];
  forwardedProps: Json | undefined;
};

export type ToolContext = RunContext & {
  /** The same each time this call runs, and different for every other call. Pass it on to whatever moves money. */
  idempotencyKey: string;
  /** Whether a person approved this call. */
  approved: boolean;
  /** Aborts on a cancel or a timeout. */
  signal: AbortSignal;
  /** Shows a line to whoever is watching. It is not recorded. */
  progress(message: string): void;
  /** Sets keys of the shared state. They are recorded with the result, if the tool succeeds. */
  setState(changes: JsonObject): void;
};

type MaybePromise<Value> = Value | Promise<Value>;

export type Tool<Input extends Schema = Schema, Output extends Schema = Schema, Result = InputOf<Output>> = {
  /** Tells the model when to use it. */
  description?: string;
  input: Input;
  /** Checks the result, and strips what it does not name. */
  output?: Output;
  /** Inputs to show the model. */
  examples?: InputOf<Input>[];
  /** It changes nothing, so it may always run again. */
  readOnly?: boolean;
  /** It is safe to run again with the same `idempotencyKey`, which happens after a crash. */
  idempotent?: boolean;
  /** The caller must hold all of these. */
  scopes?: readonly string[];
  /** Whether the run waits for a person first. */
  approval?: boolean | ((input: OutputOf<Input>, context: RunContext) => MaybePromise<boolean>);
  /** Who answers, instead of the run's owner. Nobody then approves a call in a run of their own. */
  approverScope?: string;
  /** Denies the call when nobody has answered by then. */
  approvalTimeoutMs?: number;
  /** For each try. */
  timeoutMs?: number;
  /** Up to `attempts` tries in all while it throws or times out. Only for a `readOnly` or `idempotent` tool. */
  retry?: { attempts: number; delayMs?: number };
  /** A token bucket for all its callers in one process. It holds `burst` calls, by default `calls`. */
  rateLimit?: { calls: number; perMs: number; burst?: number };
  /** After `failures` (5) throws or timeouts in a row it is refused for `openMs` (30,000). Then one call is tried. */
  breaker?: boolean | { failures?: number; openMs?: number };
  run(input: OutputOf<Input>, context: ToolContext): MaybePromise<Result>;
};

/** Any tool, whatever its schemas. */
export type SomeTool = { input: Schema; run(input: never, context: ToolContext): unknown };

export type Service<Name extends string = string, Tools extends Record<string, SomeTool> = Record<string, SomeTool>> = {
  name: Name;
  description?: string;
  tools: Tools;
};

export const tool = <
  Input extends Schema,
  Output extends Schema = Schema,
  Result extends InputOf<Output> = InputOf<Output>,
>(
  options: Tool<Input, Output, Result>,
): Tool<Input, Output, Result> => options;

export const isRepeatable = ({ readOnly = false, idempotent = false }: Tool): boolean =>
  mayRunAgain({ readOnly, idempotent });

/** Groups tools. The tool `refund` of the service `orders` is `orders.refund`, and `orders_refund` to a model. */
export const service = <const Name extends string, Tools extends Record<string, SomeTool>>(
  options: Service<Name, Tools>,
): Service<Name, Tools> => options;
