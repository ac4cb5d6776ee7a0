import type { Context } from '../../commands/context.ts';
import type { Link } from '../../gateways/mcp-client/link.ts';
import type { Listing } from '../../gateways/mcp-client/listing.ts';
import type { Trust } from '../../gateways/trust.ts';
import type { Logger } from '../../projections/ports.ts';
import type { AppCatalog } from '../authoring/catalog.ts';
import type { CodeServer } from '../authoring/mcp-server.ts';
import type { HideSecrets } from '../secrets.ts';
import { answerWithin } from '../worker/user-code.ts';
import { targetOf } from './target.ts';
import { Watch } from './watch.ts';

type Needs = Trust & { context: Context; catalog: AppCatalog; logger: Logger; hideSecrets: HideSecrets };

/** The MCP servers of the app's code. What each lists goes into the catalog, for the runs that begin afterwards. */
export class CodeServers {
  private readonly watches = new Map<string, Watch>();

  constructor(private readonly needs: Needs) {
    const { context, catalog, logger, hideSecrets } = needs;
    const { timers, limits } = context;
    for (const server of catalog.servers()) {
      if (this.watches.has(server.key)) continue;
      const changed = (listing: Listing): void => this.offer(server, listing);
      this.watches.set(
        server.key,
        new Watch(targetOf(server, needs, hideSecrets), { timers, limits, logger }, changed),
      );
    }
  }

  /** Waits only so long for their tools. A server that is slower joins when it is ready. */
  async start(): Promise<void> {
    const { context, logger } = this.needs;
    if (this.watches.size === 0) return;
    const looks = Promise.all([...this.watches.values()].map((watch) => watch.look()));
    if (await answerWithin(context.timers, context.limits.mcpStartMs, looks)) return;
    logger.warn({}, 'An MCP server has not answered yet (LIMIT_MCP_START_MS). Its tools are offered once it has.');
  }

  linkTo({ key, name }: CodeServer): Link {
    const watch = this.watches.get(key);
    if (!watch) throw new Error(`The MCP server ${name} was not part of the app when it started.`);
    return watch.link;
  }

  async stop(): Promise<void> {
    await Promise.all([...this.watches.values()].map((watch) => watch.stop()));
  }

  private offer({ key, name }: CodeServer, { tools, problems }: Listing): void {
    const { catalog, logger } = this.needs;
    const listed = new Set(tools.map((tool) => tool.name));
    const named = new Set(catalog.toolsNamedOf(key));
    const missing = [...named].filter((tool) => !listed.has(tool)).map((tool) => `It has no tool ${tool}.`);
    for (const problem of [...problems, ...missing, ...catalog.offer(key, tools)]) {
      logger.warn({ server: name }, `MCP server ${name}: ${problem}`);
    }
  }
}
