import type { AgentLoopConfig, Definition, Graph, ToolDefinition } from '../../aggregates/definition/definition.ts';
import { toolsIn } from '../../aggregates/definition/graph.ts';
import { checksum } from '../../aggregates/digest.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { invalid, ok, type Refused, type Result } from '../../aggregates/refusal.ts';
import { compileWorkflow, type WorkflowEnvironment, type WorkflowProblem } from '../../aggregates/workflow/compile.ts';
import { describeWorkflowProblem, joinFields } from '../../aggregates/workflow/problems.ts';
import type { CatalogEntry, ModelChoice } from '../../commands/ports.ts';

type CheckModel = (choice: ModelChoice, node?: AgentLoopConfig) => Result<unknown>;

function* llmNodesIn({ nodes }: Graph, above = ''): Generator<{ path: string; config: AgentLoopConfig }> {
  for (const node of nodes) {
    if (node.type === 'llm') yield { path: above + node.key, config: node.config };
    if ('graph' in node.config) yield* llmNodesIn(node.config.graph, `${above}${node.key}/`);
  }
}

/** The app's flows are not offered: they have tools of their own, and their own say in who may start them. */
function environmentOf(tools: readonly ToolDefinition[], limits: Limits): WorkflowEnvironment {
  const byName = new Map(tools.map((tool) => [tool.name, tool]));
  const byService = new Map<string, ToolDefinition[]>();
  for (const tool of tools) {
    const service = tool.name.slice(0, tool.name.indexOf('.'));
    byService.set(service, [...(byService.get(service) ?? []), tool]);
  }
  return {
    limits,
    tool: (service, name) => byName.get(`${service}.${name}`),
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
  private readonly environment: WorkflowEnvironment;
  /** By the source itself, which is one agent's and lasts as long as that agent's state is cached. */
  private readonly compiled = new WeakMap<JsonObject, Result<CatalogEntry>>();

  /** `services` is a graph that holds every tool on offer. */
  constructor(
    services: Graph,
    private readonly limits: Limits,
    private readonly checkModel: CheckModel,
  ) {
    this.environment = environmentOf([...toolsIn(services)], limits);
  }

  compile(agentCode: string, source: JsonObject): Result<CatalogEntry> {
    const entry = this.compiled.get(source) ?? this.entryOf(agentCode, source);
    this.compiled.set(source, entry);
    return entry;
  }

  private entryOf(agentCode: string, source: JsonObject): Result<CatalogEntry> {
    const compiled = compileWorkflow(source, this.environment);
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
