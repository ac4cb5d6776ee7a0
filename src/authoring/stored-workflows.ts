import type { AgentLoopConfig, Definition, Graph, ToolDefinition } from '../../aggregates/definition/definition.ts';
import { toolsIn } from '../../aggregates/definition/graph.ts';
import { checksum } from '../../aggregates/digest.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { type McpServer, offeredBy } from '../../aggregates/mcp-server/state.ts';
import { invalid, ok, type Refused, type Result } from '../../aggregates/refusal.ts';
import { compileWorkflow, type WorkflowEnvironment, type WorkflowProblem } from '../../aggregates/workflow/compile.ts';
import { describeWorkflowProblem, joinFields } from '../../aggregates/workflow/problems.ts';
import type { CatalogEntry, ModelChoice } from '../../commands/ports.ts';
import type { CompiledAgent } from './compiled.ts';
import { unlistedTool } from './mcp-server.ts';

type CheckModel = (choice: ModelChoice, node?: AgentLoopConfig) => Result<unknown>;

function* llmNodesIn({ nodes }: Graph, above = ''): Generator<{ path: string; config: AgentLoopConfig }> {
  for (const node of nodes) {
    if (node.type === 'llm') yield { path: above + node.key, config: node.config };
    if ('graph' in node.config) yield* llmNodesIn(node.config.graph, `${above}${node.key}/`);
  }
}

/** The app's flows are not offered: they have tools of their own, and their own say in who may start them. */
function environmentOf(app: CompiledAgent, registered: readonly McpServer[], limits: Limits): WorkflowEnvironment {
  const tools = [...toolsIn(app.definition.graph), ...registered.flatMap((server) => offeredBy(server, limits))];
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const byService = new Map<string, ToolDefinition[]>([...app.servers.keys()].map((name) => [name, []]));
  for (const tool of tools) {
    const service = tool.name.slice(0, tool.name.indexOf('.'));
    byService.set(service, [...(byService.get(service) ?? []), tool]);
  }
  return {
    limits,
    tool: (service, name) => byName.get(`${service}.${name}`) ?? unlistedTool(app.servers.get(service), name, limits),
    service: (name) => byService.get(name),
    flow: () => undefined,
    names: { services: [...byService.keys()] },
  };
}

function refusalOf(problems: readonly WorkflowProblem[]): Refused {
  const { refusal } = invalid(
    ...problems.map(({ node, field, reason }) => ({
      field: joinFields('definition', node === undefined ? '' : `nodes.${node}`, field),
      reason,
    })),
  );
  return { ok: false, refusal: { ...refusal, message: problems.map(describeWorkflowProblem).join('\n') } };
}

/** Compiles what was saved over REST against today's services, so that a new run meets today's guards. */
export class StoredWorkflows {
  /** By the source itself, which is one agent's and lasts as long as that agent's state is cached. */
  private readonly compiled = new WeakMap<JsonObject, { servers: readonly McpServer[]; entry: Result<CatalogEntry> }>();

  /** `app` holds every tool of the app's that is on offer. */
  constructor(
    private readonly app: CompiledAgent,
    private readonly limits: Limits,
    private readonly checkModel: CheckModel,
  ) {}

  compile(agentCode: string, source: JsonObject, servers: readonly McpServer[]): Result<CatalogEntry> {
    const known = this.compiled.get(source);
    const isCurrent = known?.servers.length === servers.length && known.servers.every((each) => servers.includes(each));
    const entry = isCurrent ? known.entry : this.entryOf(agentCode, source, servers);
    this.compiled.set(source, { servers, entry });
    return entry;
  }

  private entryOf(agentCode: string, source: JsonObject, servers: readonly McpServer[]): Result<CatalogEntry> {
    const compiled = compileWorkflow(source, environmentOf(this.app, servers, this.limits));
    if ('problems' in compiled) return refusalOf(compiled.problems);
    const { graph } = compiled;
    const llmNodes = [...llmNodesIn(graph)];
    const unknownModels = llmNodes.flatMap(({ path, config }) => {
      const model = config.model === null ? undefined : this.checkModel({}, config);
      return model?.ok === false ? [{ node: path, field: 'config.model', reason: model.refusal.message }] : [];
    });
    if (unknownModels.length > 0) return refusalOf(unknownModels);

    const { runSteps: stepLimit, runCharacters: sizeLimit } = this.limits;
    const definition: Definition = {
      agentCode,
      description: '',
      scopes: [],
      onBusy: 'queue',
      stepLimit,
      sizeLimit,
      graph,
    };
    const checkModel = (choice: ModelChoice): Result<unknown> =>
      llmNodes.map(({ config }) => this.checkModel(choice, config)).find((model) => !model.ok) ?? ok(undefined);
    return ok({ definition, checksum: checksum(definition), checkModel });
  }
}
