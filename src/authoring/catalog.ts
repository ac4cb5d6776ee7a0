import type { Json, JsonObject } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import type { McpServer } from '../../aggregates/mcp-server/state.ts';
import { EVERY_OTHER_TOOL, type McpTool, partsOf } from '../../aggregates/mcp-server/tools.ts';
import { type FieldProblem, ok, type Result } from '../../aggregates/refusal.ts';
import { catalogKeyOf, STORED_WORKFLOWS } from '../../aggregates/run/catalog-key.ts';
import type { Origin } from '../../aggregates/run/events.ts';
import { HOOKS, type HookName } from '../../aggregates/run/hook-events.ts';
import type { Trigger } from '../../aggregates/trigger/trigger.ts';
import type { Catalog, CatalogEntry, ModelChoice, RemoteEntry } from '../../commands/ports.ts';
import type { LanguageModel } from '../../gateways/models/language-model.ts';
import { Prices } from '../../gateways/models/prices.ts';
import type { Providers } from '../../gateways/models/providers.ts';
import { SetupError } from '../setup-error.ts';
import type { App } from './agent.ts';
import { AppModels } from './app-models.ts';
import { type CompiledAgent, compileApp, compileChatAgent, compileListedServices } from './compile.ts';
import { type Evaluator, samples } from './evaluator.ts';
import type { Hooks } from './hooks.ts';
import type { CodeServer, Listed } from './mcp-server.ts';
import { compileRemotes } from './remote.ts';
import { StoredWorkflows } from './stored-workflows.ts';
import type { Tool } from './tool.ts';
import { toolInputProblems } from './tool-input-problems.ts';
import { triggersOf } from './trigger.ts';

/** What a test puts in the place of every model, and of the `run` of the tools with these dotted names. */
export type StandIns = { model?: LanguageModel; stubs?: ReadonlyMap<string, Tool['run']> };

/** All that depends on what the app's MCP servers list. */
type Compiled = {
  agents: ReadonlyMap<string, CompiledAgent>;
  runnable: ReadonlyMap<string, CompiledAgent>;
  stored: StoredWorkflows;
};

/** The agents and flows of the user's app, as today's code has them. */
export class AppCatalog implements Catalog {
  readonly remotes: ReadonlyMap<string, RemoteEntry>;
  readonly models: AppModels;
  readonly prices: Prices;
  readonly on: Hooks;
  readonly hooks: readonly HookName[];
  readonly evaluators: readonly Evaluator[];
  private compiled: Compiled;
  /** By the server's key. */
  private listings: ReadonlyMap<string, readonly McpTool[]> = new Map();
  private readonly compiledTriggers: readonly Trigger[];

  constructor(
    private readonly app: App,
    readonly providers: Providers,
    private readonly limits: Limits,
    readonly standIns: StandIns = {},
  ) {
    // First, because it checks the app.
    this.compiled = this.compileWith(this.listings);
    const sources = { providers, standIn: standIns.model, offlineModel: app.offlineModel };
    this.models = new AppModels((agentCode) => this.find(agentCode), sources);
    this.prices = new Prices(app.prices);
    this.on = app.on ?? {};
    this.evaluators = app.evaluators ?? [];
    const scoresLive = this.evaluators.some(({ sample }) => sample);
    this.hooks = HOOKS.filter((hook) => (hook === 'scoring' ? scoresLive : this.on[hook]));
    this.remotes = compileRemotes(app, this.agents);
    this.compiledTriggers = triggersOf(this.agents.values());
    const problems = this.models.problemsOf(this.agents);
    if (problems.length > 0) throw new SetupError(problems);
  }

  get agents(): ReadonlyMap<string, CompiledAgent> {
    return this.compiled.agents;
  }

  /** A variable that is set but empty names none. */
  get release(): string | undefined {
    return this.app.release?.trim() || undefined;
  }

  /** Every agent whose runs a worker takes: the app's, and the built-in ones. */
  get runnable(): ReadonlyMap<string, CompiledAgent> {
    return this.compiled.runnable;
  }

  servers(): CodeServer[] {
    return [...new Set([...this.runnable.values()].flatMap(({ servers }) => [...servers.values()]))];
  }

  /** The tool of a server among the app's own `services`, as that server last listed it. */
  listedTool(dottedName: string): McpTool | undefined {
    const [service, name] = partsOf(dottedName);
    const server = this.find(STORED_WORKFLOWS)?.servers.get(service);
    return server && this.listings.get(server.key)?.find((tool) => tool.name === name);
  }

  /** The tools that the app's options name, of the server with this key. */
  toolsNamedOf(key: string): string[] {
    const { hide = [], scopes = {} } = this.app.mcp ?? {};
    const atGateway = [...hide, ...Object.keys(scopes)].filter((name) => name.includes('.')).map(partsOf);
    return this.servers()
      .filter((server) => server.key === key)
      .flatMap(({ name, tools = {} }) => [
        ...Object.keys(tools).filter((tool) => tool !== EVERY_OTHER_TOOL),
        ...atGateway.flatMap(([service, tool]) => (service === name ? tool : [])),
      ]);
  }

  /** Gives new runs these tools of the server with this key, or else says why the app cannot have them. */
  offer(key: string, tools: readonly McpTool[]): readonly string[] {
    const listings = new Map(this.listings).set(key, tools);
    try {
      this.compiled = this.compileWith(listings);
      this.listings = listings;
      return [];
    } catch (error) {
      if (error instanceof SetupError) return error.problems;
      throw error;
    }
  }

  private compileWith(listings: AppCatalog['listings']): Compiled {
    const { app, limits } = this;
    const listed: Listed = ({ key }) => listings.get(key);
    const agents = compileApp(app, limits, listed);
    const chat = compileChatAgent(limits);
    const services = compileListedServices(app, limits, listed);
    return {
      agents,
      runnable: new Map([...agents, [chat.definition.agentCode, chat], [STORED_WORKFLOWS, services]]),
      stored: new StoredWorkflows(
        services,
        limits,
        (choice, node) =>
          this.models.ofNode(STORED_WORKFLOWS, choice, node).find((model) => !model.ok) ?? ok(undefined),
      ),
    };
  }

  find(agentCode: string): CompiledAgent | undefined {
    return this.runnable.get(agentCode);
  }

  published(): CompiledAgent[] {
    return [...this.agents.values()];
  }

  hooksFor(origin: Origin): readonly HookName[] {
    if (!this.runnable.has(catalogKeyOf(origin)) || origin.rehearsal) return [];
    return this.hooks.filter((hook) => hook !== 'scoring' || this.evaluators.some((each) => samples(each, origin)));
  }

  triggers(): readonly Trigger[] {
    return this.compiledTriggers;
  }

  listsService(name: string): boolean {
    return this.app.services?.some((service) => service.name === name) ?? false;
  }

  compile(agentCode: string, source: JsonObject, servers: readonly McpServer[]): Result<CatalogEntry> {
    const notHidden = servers.filter(({ code }) => !this.listsService(code));
    return this.compiled.stored.compile(agentCode, source, notHidden);
  }

  checkToolInput(agentCode: string, toolName: string, input: Json): Promise<FieldProblem[]> {
    return toolInputProblems(this.find(agentCode), toolName, input);
  }

  checkModel(agentCode: string, choice: ModelChoice): Result<unknown> {
    return this.models.ofAgent(agentCode, choice).find(({ model }) => !model.ok)?.model ?? ok(undefined);
  }
}
