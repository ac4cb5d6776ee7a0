import type { Definition, ToolDefinition } from '../../aggregates/definition/definition.ts';
import { checksum } from '../../aggregates/digest.ts';
import { WIRE_NAME } from '../../aggregates/identifiers.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import type { CatalogEntry } from '../../commands/ports.ts';
import { CHAT_AGENT } from '../../projections/model-request.ts';
import type { Agent, App } from './agent.ts';
import { AgentOptions, AppOptions, checkOptions, mistake, ServiceOptions, ToolOptions } from './check-options.ts';
import { jsonSchemaOf, type Schema } from './schema.ts';
import type { Service, Tool } from './tool.ts';

/** An agent as the JSON that runs are pinned to, and the code that its names stand for. */
export type CompiledAgent = CatalogEntry & {
  code: Agent;
  tools: ReadonlyMap<string, Tool>;
  /** The input schemas of the flows that it calls, by their names as tools. */
  flowInputs: ReadonlyMap<string, Schema>;
  /** What its llm nodes have that is not JSON, by their `codeName`. */
  nodes: ReadonlyMap<string, Pick<Agent, 'model' | 'output'>>;
};

type CompiledTool = { definition: ToolDefinition; code: Tool };

const DEFAULT_RETRY_DELAY_MS = 100;

const subjectOf = (kind: string, thing: { name: unknown } | undefined, place: string): string =>
  typeof thing?.name === 'string' && thing.name !== '' ? `${kind} ${thing.name}` : place;

function shownToModels(schema: Schema, subject: string, option: string): JsonObject {
  try {
    return jsonSchemaOf(schema);
  } catch (error) {
    // zod trips over a part that is not one of its own.
    if (error instanceof TypeError) throw mistake(subject, `${option}: every part of it must be a zod 4 schema`);
    throw mistake(subject, `${option}: ${(error as Error).message}. Use only types that JSON has`);
  }
}

function compileTool(serviceName: string, key: string, code: Tool, limits: Limits): CompiledTool {
  const name = `${serviceName}.${key}`;
  const wireName = `${serviceName}_${key}`;
  const subject = `Tool ${name}`;
  checkOptions(ToolOptions, code, subject);
  if (!WIRE_NAME.test(wireName))
    throw mistake(subject, `models need ${wireName} to be at most 64 letters, digits, "_" or "-"`);
  const inputSchema = shownToModels(code.input, subject, 'input');
  if (inputSchema.type !== 'object') throw mistake(subject, 'input: must be a z.object()');
  const examples = code.examples?.map((example) => `Example: ${JSON.stringify(example)}`) ?? [];
  const definition: ToolDefinition = {
    name,
    wireName,
    description: [code.description ?? '', ...examples].join('\n').trim(),
    inputSchema,
    scopes: [...(code.scopes ?? [])],
    readOnly: code.readOnly ?? false,
    idempotent: code.idempotent ?? false,
    approval: typeof code.approval === 'function' ? 'conditional' : code.approval ? 'always' : 'never',
    approverScope: code.approverScope,
    approvalTimeoutMs: code.approvalTimeoutMs,
    timeoutMs: code.timeoutMs ?? limits.toolTimeoutMs,
    retry: { attempts: code.retry?.attempts ?? 1, delayMs: code.retry?.delayMs ?? DEFAULT_RETRY_DELAY_MS },
  };
  return { definition, code };
}

function compileServices(services: readonly Service[], owner: string, limits: Limits): CompiledTool[] {
  const byWireName = new Map<string, CompiledTool>();
  for (const [index, service] of services.entries()) {
    checkOptions(ServiceOptions, service, subjectOf('Service', service, `${owner}: services.${index}`));
    if (services.findIndex(({ name }) => name === service.name) < index) {
      throw mistake(owner, `two services are named ${service.name}`);
    }
    for (const [key, code] of Object.entries(service.tools)) {
      const compiled = compileTool(service.name, key, code as Tool, limits);
      const { name, wireName } = compiled.definition;
      const other = byWireName.get(wireName)?.definition.name;
      if (other)
        throw mistake(owner, `the tools ${other} and ${name} are both ${wireName} to a model. Rename or remove one`);
      byWireName.set(wireName, compiled);
    }
  }
  return [...byWireName.values()];
}

function compileAgent(code: Agent, subject: string, limits: Limits): CompiledAgent {
  const tools = compileServices(code.services ?? [], subject, limits);
  const config = {
    instructions: typeof code.instructions === 'function' ? null : (code.instructions ?? ''),
    model: typeof code.model === 'string' ? code.model : null,
    tools: tools.map(({ definition }) => definition),
    outputSchema: code.output && shownToModels(code.output, subject, 'output'),
    maxSteps: code.maxSteps ?? limits.modelTurns,
    loopLimit: code.loopLimit ?? limits.equalToolCalls,
    modelAttempts: limits.modelAttempts,
    toolResultSeenBytes: limits.toolResultSeenBytes,
    budget: structuredClone(code.budget),
    memory: structuredClone(code.memory),
  };
  const definition: Definition = {
    agentCode: code.name,
    description: code.description ?? '',
    scopes: [...(code.scopes ?? [])],
    onBusy: code.onBusy ?? 'queue',
    graph: { entry_node: code.name, nodes: [{ key: code.name, type: 'agent_loop', config }], edges: [] },
  };
  const byName = new Map(tools.map((tool) => [tool.definition.name, tool.code]));
  return { definition, checksum: checksum(definition), code, tools: byName, flowInputs: new Map(), nodes: new Map() };
}

/** The agent behind POST /api/chat: one turn of the default model, and nothing else. */
export const compileChatAgent = (limits: Limits): CompiledAgent => ({
  ...compileAgent({ name: CHAT_AGENT, maxSteps: 1 }, 'The chat agent', limits),
  builtIn: true,
});

/** Checks the whole app, and throws a SetupError for the first mistake. */
export function compileApp(app: App, limits: Limits): Map<string, CompiledAgent> {
  checkOptions(AppOptions, app, 'The app');
  compileServices(app.services ?? [], 'The app', limits);
  const agents = new Map<string, CompiledAgent>();
  for (const [index, code] of app.agents.entries()) {
    const subject = subjectOf('Agent', code, `The app: agents.${index}`);
    checkOptions(AgentOptions, code, subject);
    const compiled = compileAgent(code, subject, limits);
    if (agents.has(code.name)) throw mistake('The app', `two agents are named ${code.name}`);
    agents.set(code.name, compiled);
  }
  return agents;
}
