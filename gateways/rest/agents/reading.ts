import { z } from 'zod';
import { missingScopes, type Principal } from '../../../aggregates/principal.ts';
import { ok, type Result, refused } from '../../../aggregates/refusal.ts';
import { findStoredAgent, mayStart } from '../../../commands/agents/find.ts';
import type { Context } from '../../../commands/context.ts';
import type { RemoteEntry } from '../../../commands/ports.ts';
import type { Page, Paging } from '../../../projections/tables/index.ts';
import type { Dependencies } from '../../http/dependencies.ts';
import type { Route } from '../../http/route.ts';
import { jsonRoute } from '../json-route.ts';
import { StreamPaging, streamPage, TablePaging, tablePage } from '../paging.ts';
import { Capability, Endpoint } from './asset-responses.ts';
import { AgentParams, WorkflowParams } from './requests.ts';
import * as shown from './responses.ts';

/** A cursor among the app's agents counts those already given. Any other is the table's. */
const APP_CURSOR = /^\d{1,15}$/;

const mayCall = (who: Principal, { scopes }: RemoteEntry): boolean => missingScopes(who, scopes).length === 0;

/** The app's agents, and then the stored ones. */
export async function pageOfAgents(
  { context, tables }: Dependencies,
  who: Principal,
  published: boolean,
  { limit, cursor = '0' }: Paging,
): Promise<Result<Page<shown.Listed>>> {
  const all = context.catalog.published();
  const given = APP_CURSOR.test(cursor) ? Number(cursor) : undefined;
  const { remotes } = context.catalog;
  const ofApp = [
    ...all.filter((entry) => mayStart(who, entry)).map((entry) => shown.listedOfCode(entry.definition, entry.checksum)),
    ...[...remotes.values()].filter((each) => !published && mayCall(who, each)).map((each) => shown.listedOfCode(each)),
  ];
  const remaining = ofApp.slice(given ?? ofApp.length);
  const first = remaining.slice(0, limit);
  const afterFirst = String((given ?? 0) + first.length);
  if (remaining.length > limit) return ok({ rows: first, nextCursor: afterFirst, stale: false });

  const room = limit - first.length;
  const filter = { published, hidden: [...all.map(({ definition }) => definition.agentCode), ...remotes.keys()] };
  // With no room left, one row still tells whether another page follows.
  const paging = { limit: Math.max(room, 1), cursor: given === undefined ? cursor : undefined };
  const stored = await tables.listAgents(who, filter, paging);
  if (!stored.ok) {
    // The app's agents need no table, and a front end can go on with them.
    const canDoWithout = first.length > 0 && stored.refusal.code === 'SERVICE_UNAVAILABLE';
    return canDoWithout ? ok({ rows: first, nextCursor: null, stale: true }) : stored;
  }
  const { rows, nextCursor, stale } = stored.value;
  if (room === 0) return ok({ rows: first, nextCursor: rows.length > 0 ? afterFirst : null, stale });
  return ok({ rows: [...first, ...rows.map(shown.listedOfRow)], nextCursor, stale });
}

const listRoute = (path: string, summary: string, published: boolean): Route =>
  jsonRoute({
    method: 'get',
    path,
    summary,
    permission: 'agent:read',
    response: z.array(published ? shown.PublishedAgent : shown.Agent),
    query: TablePaging,
    async handle({ caller, query }, dependencies) {
      const page = await pageOfAgents(dependencies, caller, published, query);
      const view: (agent: shown.Listed) => object = published ? shown.publishedView : shown.agentView;
      return tablePage(page.ok ? ok({ ...page.value, rows: page.value.rows.map(view) }) : page);
    },
  });

/** `workflows` has the highest version first. */
type Read = { detail: z.infer<typeof shown.AgentDetail>; workflows: z.infer<typeof shown.Workflow>[] };

async function read(context: Context, who: Principal, agentCode: string): Promise<Result<Read>> {
  const entry = context.catalog.find(agentCode);
  if (entry && mayStart(who, entry)) {
    return ok({ detail: shown.detailOfApp(entry), workflows: [shown.workflowOfApp(entry)] });
  }
  const remote = context.catalog.remotes.get(agentCode);
  if (remote && mayCall(who, remote)) return ok({ detail: shown.detailOfRemote(remote), workflows: [] });
  const found = await findStoredAgent(context, who, agentCode);
  if (!found.ok) return found;
  const agent = found.value;
  const workflows = [...agent.workflows.values()].sort((one, other) => other.version - one.version);
  return ok({
    detail: shown.detailOfStored(agent),
    workflows: workflows.map((each) => shown.workflowView(agent, each)),
  });
}

const assetsRoute = (assets: 'capabilities' | 'endpoints', row: z.ZodType): Route =>
  jsonRoute({
    method: 'get',
    path: `/api/agents/:agent_code/${assets}`,
    summary: `List an agent's ${assets}, by code.`,
    permission: 'agent:read',
    response: z.array(row),
    params: AgentParams,
    query: StreamPaging,
    async handle({ caller, params, query }, { context }) {
      const agent = await read(context, caller, params.agent_code);
      return agent.ok ? streamPage(agent.value.detail[assets].slice(query.cursor), query) : agent;
    },
  });

export const READING_ROUTES: Route[] = [
  listRoute('/api/agents', "List the app's agents, and the stored ones that the caller manages.", false),
  listRoute('/api/agents/published', 'List the agents that the caller may start.', true),
  assetsRoute('capabilities', Capability),
  assetsRoute('endpoints', Endpoint),
  jsonRoute({
    method: 'get',
    path: '/api/agents/:agent_code',
    summary: 'Read an agent.',
    permission: 'agent:read',
    response: shown.AgentDetail,
    params: AgentParams,
    async handle({ caller, params }, { context }) {
      const agent = await read(context, caller, params.agent_code);
      return agent.ok ? ok({ data: agent.value.detail }) : agent;
    },
  }),
  jsonRoute({
    method: 'get',
    path: '/api/agents/:agent_code/workflows',
    summary: "List an agent's workflow versions, highest first.",
    permission: 'agent:read',
    response: z.array(shown.Workflow),
    params: AgentParams,
    query: StreamPaging,
    async handle({ caller, params, query }, { context }) {
      const agent = await read(context, caller, params.agent_code);
      return agent.ok ? streamPage(agent.value.workflows.slice(query.cursor), query) : agent;
    },
  }),
  jsonRoute({
    method: 'get',
    path: '/api/agents/:agent_code/workflows/:version',
    summary: 'Read a workflow version.',
    permission: 'agent:read',
    response: shown.Workflow,
    params: WorkflowParams,
    async handle({ caller, params: { agent_code, version } }, { context }) {
      const agent = await read(context, caller, agent_code);
      if (!agent.ok) return agent;
      const data = agent.value.workflows.find((each) => each.version === version);
      return data ? ok({ data }) : refused('WORKFLOW_NOT_FOUND', `Agent ${agent_code} has no version ${version}.`);
    },
  }),
];
