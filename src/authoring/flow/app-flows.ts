import type { Definition, ToolDefinition } from '../../../aggregates/definition/definition.ts';
import type { Limits } from '../../../aggregates/limits.ts';
import { SetupError } from '../../setup-error.ts';
import type { App } from '../agent.ts';
import { checkOptions, FlowOptions, subjectOf } from '../check-options.ts';
import type { CompiledAgent } from '../compiled.ts';
import type { Listed } from '../mcp-server.ts';
import { compileTrigger } from '../trigger.ts';
import { type Callee, compileFlow, flowToolName } from './compile-flow.ts';
import type { FlowCode } from './flow.ts';
import type { SomeFlow } from './signature.ts';

/** What a model is asked to send to a flow that has no input schema. */
const A_MESSAGE = { type: 'object', properties: { message: { type: 'string' } }, required: ['message'] };

/** Stands in for a flow that has problems, so that its callers report only their own. */
const UNUSABLE: Pick<Definition, 'description' | 'scopes' | 'inputSchema' | 'graph'> = {
  description: '',
  scopes: [],
  graph: { entry_node: '', nodes: [], edges: [] },
};

/** The call itself does nothing. Each tool within it passes its own guards. */
const asTool = (
  name: string,
  { description, scopes, inputSchema, graph }: typeof UNUSABLE,
  limits: Limits,
): ToolDefinition => ({
  name: flowToolName(name),
  wireName: `flow_${name}`,
  description,
  inputSchema: inputSchema ?? A_MESSAGE,
  scopes,
  readOnly: false,
  idempotent: false,
  approval: 'never',
  timeoutMs: limits.toolTimeoutMs,
  retry: { attempts: 1, delayMs: 0 },
  graph,
});

/** Compiles each flow of an app once, whoever calls it, and gathers the problems of them all. */
export class AppFlows {
  private readonly problems = new Set<string>();
  private readonly done = new Map<SomeFlow, CompiledAgent | undefined>();
  private readonly byName = new Map<string, SomeFlow>();
  private readonly callers: SomeFlow[] = [];

  constructor(
    private readonly app: App,
    private readonly limits: Limits,
    private readonly listed: Listed,
  ) {}

  /** Undefined if it has problems. `place` says where it was found, for one that has no name. */
  compile(flow: SomeFlow, place: string): CompiledAgent | undefined {
    if (this.done.has(flow)) return this.done.get(flow);
    this.callers.push(flow);
    this.done.set(
      flow,
      this.noting(() => this.compileNew(flow, place)),
    );
    this.callers.pop();
    return this.done.get(flow);
  }

  call(flow: SomeFlow, place: string): Callee {
    if (this.callers.includes(flow)) {
      const cycle = [...this.callers.slice(this.callers.indexOf(flow)), flow].map(({ name }) => name);
      return { problem: `Flows call each other in a cycle: ${cycle.join(' → ')}. To repeat steps, use a loop.` };
    }
    const compiled = this.compile(flow, place);
    return { tool: asTool(flow?.name, compiled?.definition ?? UNUSABLE, this.limits), compiled };
  }

  throwProblems(): void {
    if (this.problems.size > 0) throw new SetupError([...this.problems]);
  }

  private compileNew(flow: SomeFlow, place: string): CompiledAgent | undefined {
    checkOptions(FlowOptions, flow, subjectOf('Flow', flow, place));
    const code = flow as FlowCode;
    if (this.byName.has(code.name)) this.problems.add(`The app: two flows are named ${code.name}.`);
    this.byName.set(code.name, flow);
    const { services = [], flows = [] } = this.app;
    const neighbours = {
      limits: this.limits,
      listed: this.listed,
      services,
      flows,
      call: (other: SomeFlow) => this.call(other, place),
    };
    const compiled = this.noting(() => compileFlow(code, neighbours));
    if (code.on !== undefined)
      this.noting(() => compileTrigger(code.on, compiled?.definition ?? { agentCode: code.name }));
    return compiled;
  }

  private noting<Value>(work: () => Value): Value | undefined {
    try {
      return work();
    } catch (error) {
      if (!(error instanceof SetupError)) throw error;
      for (const problem of error.problems) this.problems.add(problem);
      return undefined;
    }
  }
}
