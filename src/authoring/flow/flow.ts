import type { Json } from '../../../aggregates/json.ts';
import type { Workflow } from '../../../aggregates/workflow/source.ts';
import type { Agent } from '../agent.ts';
import type { Recorded } from '../recorded.ts';
import type { InputOf, OutputOf, Schema } from '../schema.ts';
import type { On } from '../trigger.ts';
import type { Beginning, Known, Result } from './known.ts';
import type { Flow } from './signature.ts';
import type { Built, Steps } from './steps.ts';

type Shared<Name extends string, Input extends Schema> = Pick<Agent, 'description' | 'scopes' | 'onBusy'> & {
  name: Name;
  /** Checks the input before a run is made. The steps get what it gives. */
  input?: Input;
  /** The services of its `prompt`, or those that its `graph` names. The app's own need not be listed. */
  services?: Agent['services'];
  /** For each llm step that names none. */
  model?: Agent['model'];
  on?: On;
};

type Forms = {
  /** A Liquid template: the flow is one llm step. */
  prompt: string;
  /** Of a `prompt`: makes the answer a value of this schema. */
  output: Schema;
  /** A definition, or a JSON or YAML file that holds one. A relative path starts at the working directory. */
  graph: Workflow | string | URL;
  steps: unknown;
};

type Only<Form> = Form & { [Other in Exclude<keyof Forms, keyof Form>]?: never };

/** A flow's options, once they have been checked. */
export type FlowCode = Shared<string, Schema> & Partial<Omit<Forms, 'steps'>> & { steps?(start: unknown): unknown };

type Start<Input extends Schema> = Steps<Beginning<Recorded<OutputOf<Input>>, { input: Recorded<OutputOf<Input>> }>>;

type Gives<K extends Known, Output extends Schema, Prompt> = [K] extends [never]
  ? [Prompt] extends [never]
    ? Json
    : [Output] extends [never]
      ? { message: string }
      : Recorded<OutputOf<Output>>
  : Result<K>;

/** A graph that is served as an agent is. It has exactly one of `prompt`, `graph` and `steps`. */
export const flow = <
  const Name extends string,
  Input extends Schema = Schema,
  K extends Known = never,
  Output extends Schema = never,
  Prompt extends string = never,
>(
  options: Shared<Name, Input> &
    (
      | Only<{ prompt: Prompt; output?: Output }>
      | Only<Pick<Forms, 'graph'>>
      | Only<{ steps(start: NoInfer<Start<Input>>): Built<K> }>
    ),
): NoInfer<Flow<Name, InputOf<Input>, Gives<K, Output, Prompt>>> => options;
