import { sql } from 'kysely';
import { administersAll } from '../../aggregates/agent/access.ts';
import type { AgentEvent, Audience } from '../../aggregates/agent/events.ts';
import { type Agent, activeWorkflow, evolve, initial } from '../../aggregates/agent/state.ts';
import type { Principal } from '../../aggregates/principal.ts';
import { upcast } from '../../aggregates/stored-event.ts';
import type { EventLog } from '../ports.ts';
import { capabilities, capabilityRow, endpointRow, endpoints } from './agent-assets.ts';
import { code, id, integer, name, optional, type RowOf, type Table, text, time } from './columns.ts';
import type { StreamFold } from './stream-fold.ts';
import { applying } from './unappliable.ts';
import { type Condition, equals, isOneOf, maySeeRow } from './visibility.ts';

const AGENT_ORDER = ['agent_code'] as const;

export const agents = {
  name: 'agents',
  comment: "One row per agent that was saved over REST. Those of the app's code have none.",
  columns: {
    agent_code: id('The agent, as in the other tables.'),
    user_id: name('The owner, who created it.'),
    tenant: optional(name("The owner's tenant.")),
    audience: code<Audience>('Who may run it: tenant or everyone.'),
    status: code<'inactive' | 'active'>('inactive or active.'),
    active_version: optional(integer('Its highest active workflow version.')),
    active_checksum: optional(id("That version's checksum.")),
    created_at: time('When it was created.'),
    updated_at: time('When its name, description or status last changed.'),
    name: text('What people call it.'),
    description: text('What it does.'),
  },
  key: ['agent_code'],
  indexes: [
    ['tenant', ...AGENT_ORDER],
    ['tenant', 'user_id', ...AGENT_ORDER],
    ['status', ...AGENT_ORDER],
  ],
} satisfies Table;

export type AgentRow = RowOf<typeof agents>;

export function agentRow(agent: Agent): AgentRow {
  const workflow = activeWorkflow(agent);
  return {
    agent_code: agent.agentCode,
    user_id: agent.owner.id,
    tenant: agent.owner.tenant ?? null,
    audience: agent.audience,
    status: agent.status === 'active' ? 'active' : 'inactive',
    active_version: workflow?.version ?? null,
    active_checksum: workflow?.checksum ?? null,
    created_at: agent.createdAt,
    updated_at: agent.updatedAt,
    name: agent.name,
    description: agent.description,
  };
}

/** A stream that is read may be ahead of the batch. That is safe, because its later events put the row again. */
export const agentFold =
  (log: EventLog): StreamFold =>
  async (events, put) => {
    const [first] = events;
    const history = first.version === 1 ? events : await log.read(first.stream, 0);
    const agent = applying(first, () => history.map(upcast<AgentEvent>).reduce(evolve, initial));
    put(agents, agentRow(agent));
    const owner = { user_id: agent.owner.id, tenant: agent.owner.tenant ?? null };
    for (const capability of agent.capabilities.values())
      put(capabilities, { ...owner, ...capabilityRow(agent.agentCode, capability) });
    for (const endpoint of agent.endpoints.values())
      put(endpoints, { ...owner, ...endpointRow(agent.agentCode, endpoint) });
  };

/** `published` asks for those that the caller may run, in place of those that they manage. `hidden` are left out. */
export type AgentFilter = { published: boolean; hidden: readonly string[] };

/** `isInAudience`, in SQL. */
const isInAudience = (who: Principal): Condition[] =>
  administersAll(who) ? [] : [sql`(${equals('tenant', who.tenant)} or ${equals('audience', 'everyone')})`];

/** Not `Listing`, whose file imports this one through the list of all tables. */
type AgentListing = { table: typeof agents; order: typeof AGENT_ORDER; direction: 'asc'; where: Condition[] };

export const agentListing = (who: Principal, { published, hidden }: AgentFilter): AgentListing => ({
  table: agents,
  order: AGENT_ORDER,
  direction: 'asc',
  where: [
    ...(published
      ? [equals('status', 'active'), sql<boolean>`active_version is not null`, ...isInAudience(who)]
      : [maySeeRow(who)]),
    sql`not (${isOneOf('agent_code', hidden)})`,
  ],
});
