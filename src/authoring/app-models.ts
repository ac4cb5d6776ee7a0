import type { AgentLoopConfig, Graph } from '../../aggregates/definition/definition.ts';
import { isAgent } from '../../aggregates/definition/graph.ts';
import { parseModelName } from '../../aggregates/model-name.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import type { ModelChoice } from '../../commands/ports.ts';
import type { LanguageModel } from '../../gateways/models/language-model.ts';
import type { Providers, ResolvedModel } from '../../gateways/models/providers.ts';
import type { CompiledAgent } from './compile.ts';

/** `standIn` takes the place of every model, and `offlineModel` of those named while no provider is set up. */
type Sources = { providers: Providers; standIn?: LanguageModel; offlineModel?: LanguageModel };

const given = (model: LanguageModel): Result<ResolvedModel> =>
  ok({ provider: model.provider, model: model.modelId, load: async () => model });

/** The nodes that ask a model, at any depth, each with its path. */
function* askingModels(graph: Graph, prefix = ''): Generator<{ path: string; config: AgentLoopConfig }> {
  for (const { key, config } of graph.nodes) {
    if ('tools' in config) yield { path: prefix + key, config };
    const holders =
      'tools' in config ? config.tools : 'tool' in config ? [config.tool] : 'graph' in config ? [config] : [];
    for (const holder of holders) if (holder.graph) yield* askingModels(holder.graph, `${prefix}${key}/`);
  }
}

/** Which models the app's agents, flows and scorers ask. */
export class AppModels {
  constructor(
    private readonly find: (agentCode: string) => CompiledAgent | undefined,
    private readonly sources: Sources,
  ) {}

  /** Why the app could not start with these agents, on this machine's providers. */
  problemsOf(agents: ReadonlyMap<string, CompiledAgent>): string[] {
    const problems = [...agents].flatMap(([agentCode, { definition }]) =>
      this.ofAgent(agentCode, {}).flatMap(({ path, model }) => {
        const subject = isAgent(definition) ? `Agent ${agentCode}` : `Flow ${agentCode}: node ${path}`;
        return model.ok ? [] : [`${subject}: ${model.refusal.message}`];
      }),
    );
    return [...new Set(problems)];
  }

  /** What a scorer asks. The offline model never stands in, because its scores would pass for a judge's. */
  forJudge(model: LanguageModel | string = ''): Result<ResolvedModel> {
    const chosen = this.sources.standIn ?? model;
    return typeof chosen === 'string' ? this.sources.providers.resolve(parseModelName(chosen)) : given(chosen);
  }

  /** Those of each node that asks a model. A flow may have none. */
  ofAgent(agentCode: string, choice: ModelChoice): { path: string; model: Result<ResolvedModel> }[] {
    const graph = this.find(agentCode)?.definition.graph;
    const nodes = graph ? [...askingModels(graph)] : [];
    return nodes.flatMap(({ path, config }) =>
      this.ofNode(agentCode, choice, config).map((model) => ({ path, model })),
    );
  }

  /** To fall back through. The caller's choice comes first, then the names that the run is pinned to, then today's agent. */
  ofNode(
    agentCode: string,
    { provider, model }: ModelChoice,
    pinned?: Pick<AgentLoopConfig, 'model' | 'codeName'>,
  ): Result<ResolvedModel>[] {
    if (this.sources.standIn) return [given(this.sources.standIn)];
    const agent = this.find(agentCode);
    const own = [pinned?.model ?? agent?.nodes.get(pinned?.codeName ?? '')?.model ?? agent?.code.model ?? ''].flat();
    if (provider || model) {
      const usual = typeof own[0] === 'string' ? parseModelName(own[0]).provider : undefined;
      return [this.sources.providers.resolve({ provider: provider ?? usual, model })];
    }
    const offlineModel = this.sources.providers.configured ? undefined : this.sources.offlineModel;
    return own.map((each) => {
      if (typeof each === 'object') return given(each);
      return offlineModel ? given(offlineModel) : this.sources.providers.resolve(parseModelName(each));
    });
  }
}
