import type { Json } from '../../../aggregates/json.ts';
import type { Agent } from '../agent.ts';
import type { Recorded } from '../recorded.ts';
import type { InputOf, OutputOf, Schema } from '../schema.ts';
import type { RunContext, Service, Tool, ToolContext } from '../tool.ts';
import type {
  AllOutputs,
  Beginning,
  ErrorsAt,
  Flat,
  Incoming,
  ItemOf,
  KeyIn,
  Keys,
  Known,
  Position,
  Readable,
  Result,
  StepError,
  StepsAt,
  With,
} from './known.ts';
import type { FlowInput, FlowOutput, SomeFlow } from './signature.ts';

/** Where a step stands. With neither `after` nor `onError`, it follows the step above it. */
export type Placed<After, OnError, When> = {
  /** The step that it follows, or several that it joins. `start` is the beginning. */
  after?: After;
  /** It runs if this step, or one of these, fails. The failure then does not end the flow. */
  onError?: OnError;
  /** A CEL condition. Where it does not hold, the step is skipped, with all that follows it alone. */
  when?: When;
};

type At<After, OnError, When> = { after: After; onError: OnError; when: When };
type Next = At<never, never, never>;

type Fresh<K extends Known, Key extends string> = Key &
  (Key extends KeyIn<K> | keyof K['outer'] ? `Another step has the key ${Key}` : unknown);

type Template = `${string}{{${string}` | `${string}{%${string}`;

/** A value in which a Liquid template may stand for any part. Any JSON has room for one, and has no end to walk to. */
type Templated<Value> = Json extends Value
  ? Value
  : Template | (Value extends object ? { [Key in keyof Value]: Templated<Value[Key]> } : Value);

/** `input` may be left out when what comes in fits. */
type Arguments<Given, Wanted> = [Given] extends [Wanted] ? { input?: Templated<Wanted> } : { input: Templated<Wanted> };

type Deadline = { timeoutMs?: number };

/** The wait between attempts is durable, and doubles after each. */
type Retry = { retry?: { attempts: number; delayMs?: number } };

type Guards = Pick<
  Tool,
  'description' | 'readOnly' | 'idempotent' | 'scopes' | 'approverScope' | 'approvalTimeoutMs' | 'timeoutMs' | 'retry'
>;

type Run<K extends Known, Here extends Position, Returned> = (
  input: Incoming<K, Here>,
  context: ToolContext & Readable<K, Here>,
) => Returned;

type Gives<Output extends Schema, Otherwise> = [Output] extends [never] ? Otherwise : Recorded<OutputOf<Output>>;

type ToolResult<Of> = Of extends { output?: infer Output extends Schema; run(...given: never): infer Returned }
  ? Recorded<unknown extends OutputOf<Output> ? Awaited<Returned> : OutputOf<Output>>
  : Json;

type Within<K extends Known, Here extends Position, Start, Added> = Steps<
  Beginning<Start, Omit<K['around'], keyof Added> & Added, StepsAt<K, Here>, ErrorsAt<K, Here>>
>;

type Described<Schemas extends Record<string, Schema>> = { [Key in keyof Schemas]: Recorded<OutputOf<Schemas[Key]>> };

type Failure<Item> = { index: number; item: Item; error: StepError };

/** An agent or a flow, or the name of one, in this app or in the registry. */
type Delegate = string | { name: string };

/** Only the answer of an agent or a flow that is given as itself has a known type. */
type AnswerOf<To> = To extends SomeFlow
  ? '~flow' extends keyof To
    ? Recorded<FlowOutput<To>>
    : 'instructions' extends keyof To
      ? To extends { output?: infer Output extends Schema }
        ? Recorded<OutputOf<Output>>
        : Json
      : Json
  : Json;

type GroupResult<Members> = {
  strategy: 'all' | 'any' | 'quorum';
  required_successes: number;
  members: {
    [Key in keyof Members]: { key: Key; target_agent: string | null; task_id: string | null } & (
      | { status: 'succeeded'; result: AnswerOf<Members[Key]> }
      | { status: 'failed' | 'cancelled' | 'running'; result: null; error?: string }
    );
  }[keyof Members][];
};

/** The steps of a flow so far. Each method gives a new list with one more. */
export interface Steps<K extends Known> {
  /** Only for the compiler. */
  readonly '~known'?: K;

  /** Runs a function. It is a tool, with a tool's guards. */
  step<const Key extends string, Returned>(
    key: Fresh<K, Key>,
    run: Run<K, Next, Returned>,
  ): Steps<With<K, Key, Next, Recorded<Awaited<Returned>>>>;
  step<
    const Key extends string,
    Returned extends [Output] extends [never] ? unknown : InputOf<Output> | Promise<InputOf<Output>>,
    const After extends Keys<K> = never,
    const OnError extends Keys<K> = never,
    When extends string = never,
    Output extends Schema = never,
  >(
    key: Fresh<K, Key>,
    options: Placed<After, OnError, When> &
      Guards & {
        /** Checks the result, and strips what it does not name. */
        output?: Output;
        /** Whether the run waits for a person first. */
        approval?:
          | boolean
          | ((
              input: Incoming<K, At<After, OnError, When>>,
              context: RunContext & Readable<K, At<After, OnError, When>>,
            ) => boolean | Promise<boolean>);
        run: Run<K, At<After, OnError, When>, Returned>;
      },
  ): Steps<With<K, Key, At<After, OnError, When>, Gives<Output, Recorded<Awaited<Returned>>>>>;

  /** Calls a tool of a service. */
  tool<
    const Key extends string,
    Of extends Service,
    Name extends keyof Of['tools'] & string,
    const After extends Keys<K> = never,
    const OnError extends Keys<K> = never,
    When extends string = never,
  >(
    key: Fresh<K, Key>,
    options: Placed<After, OnError, When> &
      Deadline &
      Retry & { service: Of; tool: Name } & NoInfer<
        Arguments<Incoming<K, At<After, OnError, When>>, InputOf<Of['tools'][Name]['input']>>
      >,
  ): Steps<With<K, Key, At<After, OnError, When>, ToolResult<Of['tools'][Name]>>>;

  /** Asks a model, which may use the services' tools. It gives `{ message }`, or a value of `output`. */
  llm<
    const Key extends string,
    const After extends Keys<K> = never,
    const OnError extends Keys<K> = never,
    When extends string = never,
    Output extends Schema = never,
  >(
    key: Fresh<K, Key>,
    options: Placed<After, OnError, When> &
      Deadline &
      Retry &
      Pick<Agent, 'services' | 'model' | 'maxSteps'> & {
        /** A Liquid template. Without one, the model is shown what comes in. */
        prompt?: string;
        instructions?: string;
        output?: Output;
      },
  ): Steps<With<K, Key, At<After, OnError, When>, Gives<Output, { message: string }>>>;

  /** Waits for a person's answer. It gives null if they cancel the question, and fails once `timeoutMs` has passed. */
  ask<
    const Key extends string,
    const After extends Keys<K> = never,
    const OnError extends Keys<K> = never,
    When extends string = never,
    Answer extends Schema = Schema,
  >(
    key: Fresh<K, Key>,
    options: Placed<After, OnError, When> &
      Deadline & {
        /** A Liquid template. */
        message: string;
        /** The answer is held to the JSON Schema of this, and is given as it was sent. */
        answer?: Answer;
        /** Who answers, instead of the run's owner. */
        approverScope?: string;
      },
  ): Steps<With<K, Key, At<After, OnError, When>, Recorded<InputOf<Answer>> | null>>;

  /** Waits, with no worker held, and then hands on what came in. `until` is a Liquid template for a time. */
  sleep<
    const Key extends string,
    const After extends Keys<K> = never,
    const OnError extends Keys<K> = never,
    When extends string = never,
  >(
    key: Fresh<K, Key>,
    options: Placed<After, OnError, When> & ({ ms: number; until?: never } | { until: string; ms?: never }),
  ): Steps<With<K, Key, At<After, OnError, When>, Incoming<K, At<After, OnError, When>>>>;

  /** Runs `steps` for each item of a list, and gives their results in order. */
  map<
    const Key extends string,
    Body extends Known,
    const After extends Keys<K> = never,
    const OnError extends Keys<K> = never,
    When extends string = never,
    const Items extends string = 'incoming',
    Collects extends boolean = false,
    Item = ItemOf<K, At<After, OnError, When>, Items>,
  >(
    key: Fresh<K, Key>,
    options: Placed<After, OnError, When> &
      Deadline & {
        /** A CEL expression for the list. By default it is what comes in. */
        items?: Items;
        concurrency?: number;
        /** Goes on past an item that fails, and gives `{ results, failures }`. */
        collectFailures?: Collects;
        steps(each: NoInfer<Within<K, At<After, OnError, When>, Item, { item: Item; index: number }>>): Built<Body>;
      },
  ): Steps<
    With<
      K,
      Key,
      At<After, OnError, When>,
      Collects extends true ? { results: Result<Body>[]; failures: Failure<Item>[] } : Result<Body>[]
    >
  >;

  /** Runs `steps` again until a CEL condition holds, and gives the result of the last round. */
  loop<
    const Key extends string,
    Body extends Known,
    const After extends Keys<K> = never,
    const OnError extends Keys<K> = never,
    When extends string = never,
    Previous extends Record<string, Schema> = Record<string, Schema>,
  >(
    key: Fresh<K, Key>,
    options: Placed<After, OnError, When> &
      Deadline & {
        until: string;
        maxIterations: number;
        /** What happens when the condition never holds. The default is `fail`. */
        onExhausted?: 'fail' | 'continue';
        /** Types `previous` for functions, which cannot know of the steps below them. Only the compiler checks it. */
        previous?: Previous;
        steps(
          round: NoInfer<
            Within<
              K,
              At<After, OnError, When>,
              Incoming<K, At<After, OnError, When>>,
              { iteration: number; previous: Flat<Partial<Described<Previous>>> }
            >
          >,
        ): Built<Body> & NoInfer<Fits<Body, Previous>>;
      },
  ): Steps<With<K, Key, At<After, OnError, When>, Result<Body>>>;

  /** Runs another flow. */
  flow<
    const Key extends string,
    Of extends SomeFlow,
    const After extends Keys<K> = never,
    const OnError extends Keys<K> = never,
    When extends string = never,
  >(
    key: Fresh<K, Key>,
    options: Placed<After, OnError, When> &
      Deadline & { flow: Of } & NoInfer<Arguments<Incoming<K, At<After, OnError, When>>, FlowInput<Of>>>,
  ): Steps<With<K, Key, At<After, OnError, When>, FlowOutput<Of>>>;

  /** Hands work to another agent, waits with no worker held, and gives its answer. */
  agent<
    const Key extends string,
    To extends Delegate = string,
    const After extends Keys<K> = never,
    const OnError extends Keys<K> = never,
    When extends string = never,
  >(
    key: Fresh<K, Key>,
    options: Placed<After, OnError, When> &
      Deadline & {
        to?: To;
        /** Without `to`, the first agent that has it is asked. */
        capability?: string;
        /** What is sent, with Liquid templates for any part. By default, what comes in. */
        input?: Json;
      },
  ): Steps<With<K, Key, At<After, OnError, When>, AnswerOf<To>>>;

  /** Hands the same work to several agents at once, and goes on when enough of them have succeeded. */
  group<
    const Key extends string,
    Members extends Record<string, Delegate>,
    const After extends Keys<K> = never,
    const OnError extends Keys<K> = never,
    When extends string = never,
  >(
    key: Fresh<K, Key>,
    options: Placed<After, OnError, When> &
      Deadline & {
        members: Members;
        capability?: string;
        /** By default `all`, or `quorum` where there is `requiredSuccesses`. */
        strategy?: 'all' | 'any' | 'quorum';
        requiredSuccesses?: number;
        /** What becomes of members that are unfinished by then. The default is `cancel`. */
        onSettle?: 'cancel' | 'finish';
        input?: Json;
      },
  ): Steps<With<K, Key, At<After, OnError, When>, GroupResult<Members>>>;
}

export type Built<K extends Known> = { readonly '~known'?: K; step: unknown };

type Fits<Body extends Known, Previous extends Record<string, Schema>> = string extends keyof Previous
  ? unknown
  : AllOutputs<Body> extends Described<Previous>
    ? unknown
    : 'The outputs of these steps do not fit `previous`';
