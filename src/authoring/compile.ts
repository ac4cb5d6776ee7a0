import type { Definition, ToolDefinition } from '../../aggregates/definition/definition.ts';
import { checksum } from '../../aggregates/digest.ts';
import { WIRE_NAME } from '../../aggregates/identifiers.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { withDistinctNames } from '../../aggregates/mcp-server/tools.ts';
import { STORED_WORKFLOWS } from '../../aggregates/run/catalog-key.ts';
import { CHAT_AGENT } from '../../projections/model-request.ts';
import type { Agent, App } from './agent.ts';
import { builtInToolsOf } from './built-ins.ts';
import { checkMcpOptions } from './check-mcp-options.ts';
import { AgentOptions, AppOptions, checkOptions, mistake, subjectOf } from './check-options.ts';
import { compileServices, shownToModels } from './compile-tools.ts';
import { type CompiledAgent, withCodeOf } from './compiled.ts';
import { type Colleagues, colleaguesOf, compileDelegates } from './delegates.ts';
import { checkEvaluators } from './evaluator.ts';
import { AppFlows } from './flow/app-flows.ts';
import { type Listed, NOTHING_LISTED, serversAmong, toolsOfServer } from './mcp-server.ts';
import { compileMemory } from './memory.ts';
import { modelNamesOf } from './model-names.ts';
import { isRemote } from './remote.ts';

export type { CompiledAgent };

function checkOffered(others: ToolDefinition[], tools: ToolDefinition[], subject: string): void {
  const taken = new Set(tools.map(({ wireName }) => wireName));
  for (const { name, wireName, inputSchema } of others) {
    if (inputSchema.type !== 'object') throw mistake(subject, `models need the input of ${name} to be a z.object()`);
    if (!WIRE_NAME.test(wireName)) throw mistake(subject, `models need ${wireName} to be at most 64 characters`);
    if (taken.has(wireName)) throw mistake(subject, `two tools are ${wireName} to a model. Rename or remove one`);
    taken.add(wireName);
  }
}

function compileAgent(
  code: Agent,
  subject: string,
  limits: Limits,
  listed: Listed = NOTHING_LISTED,
  flows: ToolDefinition[] = [],
  colleagues: Colleagues = new Map(),
): CompiledAgent {
  const tools = compileServices(code.services ?? [], subject, limits);
  const others = [...flows, ...builtInToolsOf(code, limits)];
  checkOffered(
    others,
    tools.map(({ definition }) => definition),
    subject,
  );
  const servers = serversAmong(code.services ?? []);
  const served = [...servers.values()].flatMap((server) => toolsOfServer(server, listed, limits));
  const config = {
    instructions: typeof code.instructions === 'function' ? null : (code.instructions ?? ''),
    model: modelNamesOf(code.model) ?? null,
    tools: withDistinctNames([...tools.map(({ definition }) => definition), ...served, ...others]),
    outputSchema: code.output && shownToModels(code.output, subject, 'output'),
    maxSteps: code.maxSteps ?? limits.modelTurns,
    loopLimit: code.loopLimit ?? limits.equalToolCalls,
    modelAttempts: limits.modelAttempts,
    // The caller of POST /api/chat holds one request open, and is better served by an error.
    modelOutageMs: code.name === CHAT_AGENT ? undefined : limits.modelOutageMs,
    toolResultSeenBytes: limits.toolResultSeenBytes,
    budget: structuredClone(code.budget),
    memory: compileMemory(code.memory, limits),
    planReminders: code.plan ? limits.planReminders : undefined,
    delegation: compileDelegates(code, colleagues, subject, limits),
  };
  const definition: Definition = {
    agentCode: code.name,
    description: code.description ?? '',
    scopes: [...(code.scopes ?? [])],
    onBusy: code.onBusy ?? 'queue',
    graph: { entry_node: code.name, nodes: [{ key: code.name, type: 'agent_loop', config }], edges: [] },
  };
  const byName = new Map(tools.map((tool) => [tool.definition.name, tool.code]));
  return {
    definition,
    checksum: checksum(definition),
    code,
    tools: byName,
    servers,
    flowInputs: new Map(),
    nodes: new Map(),
  };
}

/** The agent behind POST /api/chat: one turn of the default model, on all that its caller sends. */
export const compileChatAgent = (limits: Limits): CompiledAgent => ({
  ...compileAgent(
    { name: CHAT_AGENT, maxSteps: 1, memory: { messages: Number.MAX_SAFE_INTEGER } },
    'The chat agent',
    limits,
  ),
  builtIn: true,
});

/** The code that stored workflows run on. It is never run itself. */
export const compileListedServices = ({ services }: App, limits: Limits, listed: Listed): CompiledAgent => ({
  ...compileAgent({ name: STORED_WORKFLOWS, services }, 'The app', limits, listed),
  builtIn: true,
});

/** Checks the whole app, and throws a SetupError for an agent's first mistake, or for all those of its flows. */
export function compileApp(app: App, limits: Limits, listed: Listed = NOTHING_LISTED): Map<string, CompiledAgent> {
  checkOptions(AppOptions, app, 'The app');
  checkEvaluators(app.evaluators);
  compileServices(app.services ?? [], 'The app', limits);
  const agents = new Map<string, CompiledAgent>();
  const flows = new AppFlows(app, limits, listed);
  const served = app.flows?.map((flow, index) => flows.compile(flow, `The app: flows.${index}`)) ?? [];
  const colleagues = colleaguesOf(
    app,
    served.flatMap((flow) => flow?.definition ?? []),
  );
  for (const [index, code] of ((app.agents ?? []) as Agent[]).entries()) {
    if (isRemote(code)) continue;
    const subject = subjectOf('Agent', code, `The app: agents.${index}`);
    checkOptions(AgentOptions, code, subject);
    const callees = (code.flows ?? [])
      .map((flow, place) => flows.call(flow, `${subject}: flows.${place}`))
      .filter((callee) => 'tool' in callee);
    const own = compileAgent(
      code,
      subject,
      limits,
      listed,
      callees.flatMap(({ tool, compiled }) => (compiled ? [tool] : [])),
      colleagues,
    );
    const compiled = withCodeOf(
      callees.flatMap((callee) => callee.compiled ?? []),
      own,
      subject,
    );
    if (agents.has(code.name)) throw mistake('The app', `two agents are named ${code.name}`);
    agents.set(code.name, compiled);
  }
  flows.throwProblems();
  for (const flow of served.filter((each) => each !== undefined)) {
    const { name } = flow.code;
    if (agents.has(name)) throw mistake('The app', `two of its agents and flows are named ${name}`);
    agents.set(name, flow);
  }
  checkMcpOptions(app, agents.keys());
  return agents;
}
