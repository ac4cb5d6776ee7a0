import type { Price } from '../../aggregates/cost.ts';
import type { BuiltInName, BusyPolicy } from '../../aggregates/definition/definition.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import type { Principal } from '../../aggregates/principal.ts';
import type { LanguageModel } from '../../gateways/models/language-model.ts';
import type { Evaluator } from './evaluator.ts';
import type { SomeFlow } from './flow/signature.ts';
import type { Hooks } from './hooks.ts';
import type { McpOptions } from './mcp-options.ts';
import type { Memory } from './memory.ts';
import type { Observers } from './observers.ts';
import type { OutputOf, Schema } from './schema.ts';
import type { RunContext, Service } from './tool.ts';

type CallOf<Of> =
  Of extends Service<infer Name, infer Tools>
    ? { [Key in keyof Tools & string]: { tool: `${Name}.${Key}`; input: OutputOf<Tools[Key]['input']> } }[keyof Tools &
        string]
    : never;

/** A call of one of these services' tools, of a flow, or of a built-in or front-end tool. `tool` narrows `input`. */
export type ToolCall<Services extends readonly Service[] = readonly Service[]> = RunContext &
  (CallOf<Services[number]> | { tool: `${'frontend' | 'flow'}.${string}` | BuiltInName; input: JsonObject });

/** `allow`, which is also what returning nothing means, leaves the tool's own `approval` in force. */
// biome-ignore lint/suspicious/noConfusingVoidType: a hook with no return statement must compile.
export type Ruling = 'allow' | 'ask' | { ask: string } | { deny: string } | void;

/** Runs around a tool. `next` takes no input, so what was approved is what runs, and it runs the tool at most once. */
export type Wrapper<Services extends readonly Service[] = readonly Service[]> = (
  call: ToolCall<Services>,
  next: () => Promise<unknown>,
) => unknown;

export type Agent<
  Name extends string = string,
  Services extends readonly Service[] = readonly Service[],
  Output extends Schema = Schema,
> = {
  name: Name;
  description?: string;
  /** A function is asked once for each run, and its answer is recorded. */
  instructions?: string | ((principal: Principal) => string | Promise<string>);
  services?: Services;
  /** Flows that it may call as tools. `review` is `flow.review`, and `flow_review` to a model. */
  flows?: readonly SomeFlow[];
  /** Offers the `delegate` tool, with the agents and flows that it may hand work to. With none, it has sub-agents only. */
  delegates?: readonly (string | { name: string; description?: string })[];
  /** An AI SDK model, `provider/name`, or a list to fall back through. By default, the default provider's default. */
  model?: LanguageModel | string | readonly (LanguageModel | string)[];
  /** Makes the answer a value of this schema instead of text. */
  output?: Output;
  /** What a caller must hold to start it. */
  scopes?: readonly string[];
  /** The most model turns in a run. */
  maxSteps?: number;
  /** How often a run may make the same call. */
  loopLimit?: number;
  /** For a run and the local agents that it delegates to: input and output tokens together, or US dollars, or both. */
  budget?: { tokens?: number; usd?: number };
  /** Sees each call before it runs. If it throws, the call is refused. */
  approve?: NoInfer<(call: ToolCall<Services>) => Ruling | Promise<Ruling>>;
  /** The first is the outermost. */
  wrap?: NoInfer<Wrapper<Services>> | NoInfer<Wrapper<Services>>[];
  /** What the model is shown of earlier turns. By default, the newest that fit in LIMIT_MEMORY_TOKENS. */
  memory?: Memory;
  /** Offers the `plan` tool. The run then succeeds only with no step of its plan open. */
  plan?: boolean;
  /** Offers the `request_input` tool, with which the model asks the person a question and waits. */
  requestInput?: boolean;
  /** What a second run on a busy thread does. The default is `queue`. */
  onBusy?: BusyPolicy;
};

/** Any agent, whatever its services. */
export type SomeAgent = { name: string; output?: Schema };

export type App<
  Agents extends readonly SomeAgent[] = readonly SomeAgent[],
  Flows extends readonly SomeFlow[] = readonly SomeFlow[],
> = {
  agents?: Agents;
  /** Each is served as an agent is. One that is only called need not be listed, unless a `graph` names it. */
  flows?: Flows;
  /** For MCP clients and for graphs. An agent's own services need not be listed. */
  services?: readonly Service[];
  mcp?: McpOptions;
  /** Stands in for the default model while no provider is set up, so that the app runs without a key. */
  offlineModel?: LanguageModel;
  /** Told at least once of each approval that is asked for, and of each run that ends. */
  on?: Hooks;
  /** Told of each step as it starts, writes, ends or fails. Unlike a hook, it may miss some, and is not called again. */
  observe?: Observers;
  /** They score runs in `refold eval`, and those with a `sample` score live runs too. */
  evaluators?: readonly Evaluator[];
  /** Names this version of the app, such as by its commit. Each run records the one that created it. */
  release?: string;
  /** By `provider/model`, or `provider/*` for all its models. They come before the bundled prices. */
  prices?: Record<string, Price>;
};

export const agent = <
  const Name extends string,
  const Services extends readonly Service[] = [],
  Output extends Schema = Schema<string>,
>(
  options: Agent<Name, Services, Output>,
): Agent<Name, Services, NoInfer<Output>> => options;

export const app = <const Agents extends readonly SomeAgent[] = [], const Flows extends readonly SomeFlow[] = []>(
  options: App<Agents, Flows>,
): App<NoInfer<Agents>, NoInfer<Flows>> => options;
