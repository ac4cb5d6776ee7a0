import { LRUCache } from 'lru-cache';
import type { Definition, Graph, GraphNode, ToolDefinition } from '../../aggregates/definition/definition.ts';
import { toolsIn } from '../../aggregates/definition/graph.ts';
import { type McpTool, marksOf, partsOf } from '../../aggregates/mcp-server/tools.ts';
import { catalogKeyOf, DIRECT_CALLS } from '../../aggregates/run/catalog-key.ts';
import type { Origin } from '../../aggregates/run/events.ts';
import { toolOf } from '../../aggregates/run/nodes.ts';
import type { Run, Step } from '../../aggregates/run/state.ts';
import { systemTimers } from '../adapters/system.ts';
import type { App } from '../authoring/agent.ts';
import { AppCatalog } from '../authoring/catalog.ts';
import type { CompiledAgent } from '../authoring/compile.ts';
import type { Tool } from '../authoring/tool.ts';
import { AppOffer } from '../mcp/app-offer.ts';
import { secretHider } from '../secrets.ts';
import type { Settings } from '../settings.ts';
import { scriptedModel } from '../testing/scripted-model.ts';
import { serverTool } from '../worker/tool-code.ts';
import type { Judges } from '../worker/verdicts.ts';

/** What a recorded run would be pinned to if it began now, and the code that would be asked about its steps. */
export type Code = { definition: Definition; agent: CompiledAgent; judges: Judges };

const MAX_REMEMBERED = 256;
const ignore = (): void => {};
const SILENT = { debug: ignore, info: ignore, warn: ignore, error: ignore };

const neverCalled = (): never => {
  throw new Error('A replay calls nothing.');
};

function withTools(graph: Graph, todays: (tool: ToolDefinition) => ToolDefinition): Graph {
  const nodes = graph.nodes.map((node) => {
    const { config } = node;
    if ('graph' in config) return { ...node, config: { ...config, graph: withTools(config.graph, todays) } };
    if ('tools' in config) return { ...node, config: { ...config, tools: config.tools.map(todays) } };
    return 'tool' in config ? { ...node, config: { ...config, tool: todays(config.tool) } } : node;
  });
  return { ...graph, nodes: nodes as GraphNode[] };
}

/** The app as it is now, with no model, store or server behind it. */
export class Today {
  private readonly plain: AppCatalog;
  private readonly known = new LRUCache<string, { code?: Code }>({ max: MAX_REMEMBERED });

  constructor(
    private readonly app: App,
    private readonly settings: Pick<Settings, 'providers' | 'limits' | 'secrets'>,
  ) {
    this.plain = this.newCatalog();
  }

  /** Undefined if the app no longer has the run's agent. */
  codeFor(origin: Origin, pinned: Definition): Code | undefined {
    const key = `${catalogKeyOf(origin)} ${origin.definitionChecksum}`;
    const known = this.known.get(key) ?? { code: this.compile(origin, pinned) };
    this.known.set(key, known);
    return known.code;
  }

  private compile(origin: Origin, pinned: Definition): Code | undefined {
    const { limits, secrets } = this.settings;
    const catalog = this.catalogListing(origin, pinned);
    const agent = catalog.find(catalogKeyOf(origin));
    if (!agent) return undefined;
    const judges = {
      catalog,
      context: { timers: systemTimers, limits },
      logger: SILENT,
      hideSecrets: secretHider(secrets),
    };
    if (agent.definition.agentCode === origin.agentCode && !origin.deferredFrom) {
      return { definition: agent.definition, agent, judges };
    }
    // One call, or a workflow that was saved over REST: its graph is its own, and its tools are today's.
    const offered =
      origin.agentCode === DIRECT_CALLS
        ? new AppOffer(catalog, this.app.mcp).tools().map(({ tool }) => tool)
        : [...toolsIn(agent.definition.graph)];
    const todays = (tool: ToolDefinition): ToolDefinition => {
      const found = tool.mcp?.serverId === undefined && offered.find(({ name }) => name === tool.name);
      return found ? { ...found, wireName: tool.wireName, ...(origin.deferredFrom && { approval: 'always' }) } : tool;
    };
    return { definition: { ...pinned, graph: withTools(pinned.graph, todays) }, agent, judges };
  }

  /** No MCP server is asked, so each is taken to list the tools that the run had of it. */
  private catalogListing(origin: Origin, { graph }: Definition): AppCatalog {
    const listings = new Map<string, Map<string, McpTool>>();
    for (const { mcp, name: dotted, description, inputSchema } of toolsIn(graph)) {
      const [service, name] = partsOf(dotted);
      const server = mcp && mcp.serverId === undefined && this.plain.find(catalogKeyOf(origin))?.servers.get(service);
      if (server)
        listings.set(server.key, (listings.get(server.key) ?? new Map()).set(name, { name, description, inputSchema }));
    }
    if (listings.size === 0) return this.plain;
    const catalog = this.newCatalog();
    for (const [key, tools] of listings) catalog.offer(key, [...tools.values()]);
    return catalog;
  }

  private newCatalog(): AppCatalog {
    const { providers, limits } = this.settings;
    return new AppCatalog(this.app, providers, limits, { model: scriptedModel(neverCalled) });
  }
}

/** Today's schema and guards for the step's tool. A server that was registered over REST keeps the marks that it had. */
export function guardedToolOf({ agent, definition }: Code, run: Run, step: Step): Tool | undefined {
  const pinned = step.call?.runner === 'mcp' && toolOf(run, definition, step);
  if (!pinned) return agent.tools.get(step.name);
  const [service, name] = partsOf(step.name);
  const server = agent.servers.get(service);
  const { readOnly, idempotent } = pinned;
  const marks = pinned.mcp?.serverId === undefined ? server && marksOf(server.tools, name) : { readOnly, idempotent };
  return marks && serverTool(pinned, marks, neverCalled);
}
