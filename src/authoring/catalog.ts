import type { Json } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { type FieldProblem, ok, problemsOf, type Result } from '../../aggregates/refusal.ts';
import type { Catalog, ModelChoice } from '../../commands/ports.ts';
import type { LanguageModel } from '../../gateways/models/language-model.ts';
import { type Providers, parseModelName, type ResolvedModel } from '../../gateways/models/providers.ts';
import { SetupError } from '../setup-error.ts';
import type { App } from './agent.ts';
import { type CompiledAgent, compileApp } from './compile.ts';

const given = (model: LanguageModel): Result<ResolvedModel> =>
  ok({ provider: model.provider, model: model.modelId, load: async () => model });

/** The agents of the user's app, as today's code has them. */
export class AppCatalog implements Catalog {
  readonly agents: ReadonlyMap<string, CompiledAgent>;

  constructor(
    private readonly app: App,
    private readonly providers: Providers,
    limits: Limits,
  ) {
    this.agents = compileApp(app, limits);
    for (const agentCode of this.agents.keys()) {
      const model = this.modelFor(agentCode, {});
      if (!model.ok) throw new SetupError(`Agent ${agentCode}: ${model.refusal.message}`);
    }
  }

  find(agentCode: string): CompiledAgent | undefined {
    return this.agents.get(agentCode);
  }

  async checkToolInput(agentCode: string, toolName: string, input: Json): Promise<FieldProblem[]> {
    const parsed = await this.find(agentCode)?.tools.get(toolName)?.input.safeParseAsync(structuredClone(input));
    return parsed?.error ? problemsOf(parsed.error) : [];
  }

  checkModel(agentCode: string, choice: ModelChoice): Result<unknown> {
    return this.modelFor(agentCode, choice);
  }

  /** The caller's choice comes first, then the name that the run is pinned to, then today's agent. */
  modelFor(agentCode: string, { provider, model }: ModelChoice, pinnedName?: string | null): Result<ResolvedModel> {
    const own = pinnedName ?? this.find(agentCode)?.code.model;
    const named = typeof own === 'string' ? parseModelName(own) : {};
    if (provider || model) return this.providers.resolve({ provider: provider ?? named.provider, model });
    if (typeof own === 'object') return given(own);
    const { offlineModel } = this.app;
    return offlineModel && !this.providers.configured ? given(offlineModel) : this.providers.resolve(named);
  }
}
