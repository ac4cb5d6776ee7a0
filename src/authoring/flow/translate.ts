import { z } from 'zod';
import { Code } from '../../../aggregates/identifiers.ts';
import { problemsOf } from '../../../aggregates/refusal.ts';
import type { WorkflowProblem } from '../../../aggregates/workflow/problems.ts';
import type { Agent } from '../agent.ts';
import { modelNamesOf } from '../model-names.ts';
import { describeSchema, type Schema } from '../schema.ts';
import type { Service, Tool } from '../tool.ts';
import { type Draft, Layout, START } from './layout.ts';
import type { SomeFlow } from './signature.ts';
import { type StepKind, StepList, type Written } from './step-list.ts';
import { Placement, STEP_OPTIONS } from './step-options.ts';

type Options<Kind extends StepKind> = z.output<(typeof STEP_OPTIONS)[Kind]>;

/** `path` names the step in a problem. */
type Site = { key: string; path: string; report(field: string, reason: string): void };

type Node = Omit<Draft, 'key'>;

const ANYTHING = z.unknown();

/** Stands in for a step that cannot be read, so that those after it are still checked. */
const UNREADABLE: Node = { type: 'noop', config: {} };

const retryOf = (retry: Tool['retry']) => retry && { attempts: retry.attempts, delay_ms: retry.delayMs };

/** The options whose fields in a workflow have other names. */
const OPTION_OF: Record<string, string> = {
  timeout_ms: 'timeoutMs',
  deadline_ms: 'timeoutMs',
  target_agent: 'to',
  required_successes: 'requiredSuccesses',
  on_settle: 'onSettle',
  duration_ms: 'ms',
  max_iterations: 'maxIterations',
  max_steps: 'maxSteps',
  output_schema: 'output',
  response_schema: 'answer',
  tool_name: 'tool',
  'retry.delay_ms': 'retry.delayMs',
};

const nameOf = (to: string | { name: string }): string => (typeof to === 'string' ? to : to.name);

const pathOf = (parent: string | undefined, key: string): string => (parent === undefined ? key : `${parent}/${key}`);

/** Writes a flow's steps as a workflow, and keeps the code that the workflow's names stand for. */
export class Translation {
  readonly problems: WorkflowProblem[] = [];
  /** By the key of the step. */
  readonly functions = new Map<string, Tool>();
  /** By `code_name`. */
  readonly nodes = new Map<string, Pick<Agent, 'model' | 'output'>>();
  readonly services = new Set<Service>();
  readonly flows = new Set<SomeFlow>();
  private readonly keys = new Set([START]);
  /** The step that each condition is written on, by the node and field that the workflow has it under. */
  private readonly conditions = new Map<string, string>();

  constructor(private readonly flowName: string) {}

  workflowOf(steps: unknown, parent?: string): object {
    const start = new StepList();
    const list: unknown = (steps as (start: StepList) => unknown)(start);
    const written = list instanceof StepList ? list.written : [];
    if (written.length === 0) {
      const reason = 'It must return at least one step, as in (start) => start.step("first", run).';
      this.problems.push({ node: parent, field: 'steps', reason });
    } else this.reportLeftOut(start.all, new Set(written), parent);
    const layout = new Layout();
    for (const each of written) this.place(each, layout, parent);
    const workflow = layout.workflow();
    for (const [index, { from, to }] of workflow.edges.entries()) {
      this.conditions.set(`${pathOf(parent, from)} edges.${index}.when`, pathOf(parent, to));
    }
    return workflow;
  }

  /** A problem of the workflow, in the words that its steps were written in. */
  asWritten({ node, field, reason }: WorkflowProblem): WorkflowProblem {
    const conditional = this.conditions.get(`${node} ${field}`);
    if (conditional) return { node: conditional, field: 'when', reason };
    const option = field.replace(/^config\./, '');
    return { node, field: OPTION_OF[option] ?? option, reason };
  }

  private reportLeftOut(all: readonly Written[], returned: ReadonlySet<Written>, parent?: string): void {
    const reason =
      'It is not in the chain that is returned, so it would never run. Write start.step(…).step(…), and branch with "after".';
    for (const step of all) {
      if (!returned.has(step)) this.problems.push({ node: pathOf(parent, String(step.key)), field: 'steps', reason });
    }
  }

  private place({ kind, key: given, options }: Written, layout: Layout, parent?: string): void {
    const key = String(given);
    const path = pathOf(parent, key);
    const report = (field: string, reason: string): void => void this.problems.push({ node: path, field, reason });
    const taken = this.keys.has(key) ? 'The start or another step of this flow has it. Choose another.' : undefined;
    const badKey = Code.safeParse(given).error?.issues[0]?.message ?? taken;
    if (badKey) {
      report('key', badKey);
      return;
    }
    this.keys.add(key);
    const { error } = STEP_OPTIONS[kind].safeParse(options);
    for (const { field, reason } of error ? problemsOf(error) : []) report(field, reason);
    // The options themselves and not the parsed copy, because services and flows are known by identity.
    const node = error ? UNREADABLE : this[kind](options as never, { key, path, report });
    layout.add({ key, ...node }, Placement.safeParse(options).data ?? {}, report);
  }

  private schemaOf(schema: unknown, field: string, { report }: Site): object | undefined {
    if (schema === undefined) return undefined;
    const described = describeSchema(schema as Schema);
    if ('problem' in described) report(field, described.problem);
    return 'problem' in described ? undefined : described.value;
  }

  private step({ after: _, onError: __, when: ___, retry, ...code }: Options<'step'>, { key }: Site): Node {
    this.functions.set(key, { ...code, input: ANYTHING } as Tool);
    return { type: 'tool', config: { server_code: this.flowName, tool_name: key, plain: true, retry: retryOf(retry) } };
  }

  private tool({ service, tool, input, timeoutMs, retry }: Options<'tool'>): Node {
    this.services.add(service as Service);
    const call = { server_code: service.name, tool_name: tool, input, plain: true };
    return { type: 'tool', config: { ...call, timeout_ms: timeoutMs, retry: retryOf(retry) } };
  }

  private llm(options: Options<'llm'>, site: Site): Node {
    const { prompt, instructions, maxSteps, timeoutMs, retry } = options;
    const { model, output, services = [] } = options as Pick<Agent, 'model' | 'output' | 'services'>;
    const codeName = `${this.flowName}.${site.key}`;
    this.nodes.set(codeName, { model, output });
    for (const service of services) this.services.add(service);
    const config = {
      prompt,
      instructions,
      services: services.map((service) => service?.name),
      model: modelNamesOf(model),
      output_schema: this.schemaOf(output, 'output', site),
      max_steps: maxSteps,
      code_name: codeName,
    };
    return { type: 'llm', config: { ...config, timeout_ms: timeoutMs, retry: retryOf(retry) } };
  }

  private ask({ message, answer, approverScope, timeoutMs }: Options<'ask'>, site: Site): Node {
    const question = { interrupt_id: site.key, reason: 'input_required', message };
    const response_schema = this.schemaOf(answer, 'answer', site);
    return {
      type: 'interrupt',
      config: { ...question, response_schema, approver_scope: approverScope, timeout_ms: timeoutMs },
    };
  }

  private sleep({ ms, until }: Options<'sleep'>): Node {
    return { type: 'sleep', config: { duration_ms: ms, until } };
  }

  private map(
    { items = 'incoming', concurrency, collectFailures, steps, timeoutMs }: Options<'map'>,
    site: Site,
  ): Node {
    const graph = this.workflowOf(steps, site.path);
    const on_error = collectFailures ? 'collect' : undefined;
    return { type: 'map', config: { items, concurrency, on_error, graph, timeout_ms: timeoutMs } };
  }

  private loop({ until, maxIterations, onExhausted, steps, timeoutMs }: Options<'loop'>, site: Site): Node {
    const graph = this.workflowOf(steps, site.path);
    const bounds = { until, max_iterations: maxIterations, on_exhausted: onExhausted };
    return { type: 'loop', config: { ...bounds, graph, timeout_ms: timeoutMs } };
  }

  private flow({ flow, input, timeoutMs }: Options<'flow'>): Node {
    this.flows.add(flow);
    return { type: 'flow', config: { flow: flow.name, input, timeout_ms: timeoutMs } };
  }

  private agent({ to, capability, input, timeoutMs }: Options<'agent'>): Node {
    const whom = to === undefined ? { routing_policy: 'registry' } : { target_agent: nameOf(to) };
    return { type: 'agent', config: { ...whom, capability, input, deadline_ms: timeoutMs } };
  }

  private group({ members, capability, requiredSuccesses, ...options }: Options<'group'>): Node {
    const config = {
      members: Object.entries(members).map(([key, to]) => ({ key, target_agent: nameOf(to), capability })),
      strategy: options.strategy ?? (requiredSuccesses === undefined ? 'all' : 'quorum'),
      required_successes: requiredSuccesses,
      on_settle: options.onSettle,
    };
    return { type: 'agent_group', config: { ...config, input: options.input, deadline_ms: options.timeoutMs } };
  }
}
