import { serverNotFound } from '../../aggregates/mcp-server/decide.ts';
import { DIRECTORY, type Entry } from '../../aggregates/mcp-server/directory.ts';
import { type McpServer, serverIdOf } from '../../aggregates/mcp-server/state.ts';
import { isOwner, maySee, type Owner, type Principal } from '../../aggregates/principal.ts';
import { invalid, ok, type Result } from '../../aggregates/refusal.ts';
import type { Context } from '../context.ts';

/** An admin names the owner where several have a server of that code. */
type ServerName = { code: string; ownerId?: string; tenant?: string };

const entriesFor = async ({ mcpDirectory }: Context, who: Principal): Promise<Entry[]> =>
  [...(await mcpDirectory.load(DIRECTORY)).values()].filter(({ owner }) => maySee(who, owner));

const load = ({ mcpServers }: Context, { owner, code }: Entry): Promise<McpServer> =>
  mcpServers.load(serverIdOf(owner, code));

/** The caller's own and those that they administer, oldest first. */
export async function* serversFor(context: Context, who: Principal, skipped: number): AsyncGenerator<McpServer> {
  for (const entry of (await entriesFor(context, who)).slice(skipped)) {
    const server = await load(context, entry);
    if (server.status !== 'new') yield server;
  }
}

/** The caller's own comes first. Someone else's looks like one that does not exist. */
export async function findServer(context: Context, who: Principal, name: ServerName): Promise<Result<McpServer>> {
  const { code, ownerId, tenant } = name;
  const named = (await entriesFor(context, who)).filter(
    ({ owner, ...entry }) =>
      entry.code === code && (ownerId ?? owner.id) === owner.id && (tenant ?? owner.tenant) === owner.tenant,
  );
  const own = named.find(({ owner }) => isOwner(who, owner));
  if (!own && named.length > 1) {
    return invalid({ field: 'owner_user_id', reason: `is needed, perhaps with tenant: several have a server ${code}` });
  }
  const entry = own ?? named[0];
  const server = entry && (await load(context, entry));
  return server && server.status !== 'new' ? ok(server) : serverNotFound(code);
}

/** Those of the codes that this owner has a server for. */
export async function serversOf(context: Context, owner: Owner, codes: readonly string[]): Promise<McpServer[]> {
  if (codes.length === 0) return [];
  const directory = await context.mcpDirectory.load(DIRECTORY);
  const ids = codes.map((code) => serverIdOf(owner, code)).filter((id) => directory.has(id));
  const servers = await Promise.all(ids.map((id) => context.mcpServers.load(id)));
  return servers.filter(({ status }) => status !== 'new');
}
