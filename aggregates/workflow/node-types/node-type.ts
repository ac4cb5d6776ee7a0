import type { Graph, GraphNode, NodeType } from '../../definition/definition.ts';
import type { Json, JsonObject } from '../../json.ts';
import type { WorkflowEnvironment } from '../environment.ts';
import { type Fields, type Form, Key, List, readFields, type Shape } from '../fields.ts';
import type { Report } from '../problems.ts';

/** `until` is a loop's condition, which is read from within its graph. */
type Body = { type: 'map' | 'loop'; source: JsonObject | undefined; mostRounds: number; until?: string };

/** What a node's type may ask of the compiler. Fields are named from within `config`. */
export type NodeContext = {
  environment: WorkflowEnvironment;
  report: Report;
  /** Whether the field was given, sound or not. */
  has(field: string): boolean;
  checkTemplate(field: string, template: Json | undefined): void;
  checkExpression(field: string, expression: string | undefined): void;
  checkStep(field: string, key: string): void;
  /** Reports a value that another node of the workflow has in the same field. */
  checkUnique(field: string, value: string | undefined): void;
  compileBody(body: Body): Graph | undefined;
};

/** Undefined only after a problem was reported. */
type Compiled = { [Type in NodeType]: Omit<GraphNode<Type>, 'key'> }[NodeType] | undefined;

export type CompileNode = (config: JsonObject, context: NodeContext) => Compiled;

const NO_SWITCHES = 'refold has no switches that make a node fail. To test a failure, call a tool that throws.';

const InputFrom = List(Key);

/** `compile` gets the sound fields even when others are not, so that it can report its own problems too. */
export const nodeType =
  <Of extends Shape>(form: Form<Of>, compile: (config: Fields<Of>, context: NodeContext) => Compiled): CompileNode =>
  (source, context) => {
    const fields = { ...form.fields, input_from: InputFrom };
    const refused = { force_fail: NO_SWITCHES, fail_attempts: NO_SWITCHES, ...form.refused };
    const config = readFields<Of>({ ...form, fields, refused }, source, context.report);
    const { input_from: inputFrom = [] } = config as Fields<{ input_from: typeof InputFrom }>;
    for (const key of new Set(inputFrom)) context.checkStep('input_from', key);
    const compiled = compile(config as Fields<Of>, context);
    return compiled && inputFrom.length > 0 ? { ...compiled, inputFrom } : compiled;
  };
