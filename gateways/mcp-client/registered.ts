import type { JsonObject } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import type { Connection } from '../../aggregates/mcp-server/events.ts';
import type { McpResult } from '../../aggregates/mcp-server/result.ts';
import { isCallable, type McpServer } from '../../aggregates/mcp-server/state.ts';
import type { McpTool } from '../../aggregates/mcp-server/tools.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import type { ServerProbe } from '../../commands/mcp-servers/manage.ts';
import type { Timers } from '../../commands/ports.ts';
import type { Channel } from '../outbound/outbound.ts';
import type { Trust } from '../trust.ts';
import { McpFailure } from './failure.ts';
import { type CallContext, Link } from './link.ts';

type Needs = Pick<Trust, 'outbound' | 'keys'> & { timers: Timers; limits: Limits; hideSecrets(text: string): string };

type Held = { link: Link; users: number; cancelClosing?(): void };

const IDLE_MS = 5 * 60_000;

/** The name is not shown: it may be the secret itself. */
const NO_CREDENTIAL = 'credential_ref must be the name of an entry of A2A_AUTH_CREDENTIALS_JSON.';

/** The links to servers that were registered over REST: one for each config version, for as long as it is in use. */
export class RegisteredServers implements ServerProbe {
  private readonly held = new Map<string, Held>();

  constructor(private readonly needs: Needs) {}

  check(connection: Connection): Result<unknown> {
    const url = this.channelOf(connection).check(connection.endpoint, 'endpoint');
    if (!url.ok) return { ok: false, refusal: { ...url.refusal, code: 'MCP_INVALID_CONFIG' } };
    return this.headersOf(connection) ? ok(undefined) : refused('MCP_CREDENTIAL_NOT_FOUND', NO_CREDENTIAL);
  }

  async listTools(server: McpServer): Promise<Result<McpTool[]>> {
    try {
      return ok((await this.using(server, (link) => link.list())).tools);
    } catch (error) {
      if (!(error instanceof McpFailure)) throw error;
      return refused(error.code === 'MCP_CREDENTIAL_NOT_FOUND' ? error.code : 'MCP_SERVER_UNHEALTHY', error.message);
    }
  }

  async call(server: McpServer, name: string, input: JsonObject, context: CallContext): Promise<McpResult> {
    if (isCallable(server)) return this.using(server, (link) => link.call(name, input, context));
    const message = `MCP server ${server.code} is switched off until it passes a health check.`;
    throw new McpFailure('MCP_SERVER_INVALID_STATE', 'final', message);
  }

  async close(): Promise<void> {
    const all = [...this.held.values()];
    this.held.clear();
    for (const { cancelClosing } of all) cancelClosing?.();
    await Promise.all(all.map(({ link }) => link.close()));
  }

  private async using<Value>(server: McpServer, work: (link: Link) => Promise<Value>): Promise<Value> {
    const key = `${server.id}:${server.configVersion}`;
    const held = this.held.get(key) ?? { link: this.linkTo(server), users: 0 };
    this.held.set(key, held);
    held.cancelClosing?.();
    held.users += 1;
    try {
      return await work(held.link);
    } finally {
      held.users -= 1;
      if (held.users === 0 && this.held.has(key)) {
        held.cancelClosing = this.needs.timers.after(IDLE_MS, () => {
          this.held.delete(key);
          void held.link.close();
        });
      }
    }
  }

  private linkTo({ code, connection }: McpServer): Link {
    const headers = this.headersOf(connection);
    if (!headers) throw new McpFailure('MCP_CREDENTIAL_NOT_FOUND', 'final', `MCP server ${code}: ${NO_CREDENTIAL}`);
    const { timers, limits, hideSecrets: hide } = this.needs;
    const { fetch } = this.channelOf(connection);
    return new Link({ type: 'http', name: code, url: connection.endpoint, headers, fetch, hide }, { timers, limits });
  }

  private channelOf({ vetted }: Connection): Channel {
    return vetted ? this.needs.outbound.trusted : this.needs.outbound.guarded;
  }

  private headersOf({ credentialRef }: Connection): Record<string, string> | undefined {
    if (credentialRef === undefined) return {};
    const secret = this.needs.keys.credential(credentialRef);
    return secret.ok ? { authorization: `Bearer ${secret.value}` } : undefined;
  }
}
