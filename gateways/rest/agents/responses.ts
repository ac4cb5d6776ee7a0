import { z } from 'zod';
import {
  activeWorkflow,
  inOrder,
  isActive,
  type Agent as Stored,
  type Workflow as StoredWorkflow,
} from '../../../aggregates/agent/state.ts';
import type { CatalogEntry, RemoteEntry } from '../../../commands/ports.ts';
import { outlineOf } from '../../../projections/run-workflow.ts';
import { type AgentRow, agentRow } from '../../../projections/tables/agents.ts';
import * as assets from './asset-responses.ts';

// What the app's code defines has no owner and no times, and its one workflow has the version 0.

const agentFields = {
  agent_code: z.string(),
  name: z.string().describe('Of an agent written in code, the same as agent_code.'),
  description: z.string(),
  source: z.enum(['code', 'stored']).describe("What the app's code defines cannot be changed here."),
  owner_user_id: z.string().nullable(),
  tenant: z.string().nullable(),
  status: z.enum(['inactive', 'active']),
  ...assets.times,
};

export const Agent = z.object(agentFields).meta({ id: 'Agent' });

export const AgentDetail = z
  .object({
    ...agentFields,
    suspended: z.boolean().describe('It is inactive only until an endpoint is healthy again.'),
    capabilities: z.array(assets.Capability),
    endpoints: z.array(assets.Endpoint),
    active_workflow: z
      .object({ id: z.string(), version: z.int(), checksum: z.string() })
      .nullable()
      .describe('The highest active version.'),
  })
  .meta({ id: 'AgentDetail' });

export const PublishedAgent = z
  .object({
    agent_code: z.string(),
    name: agentFields.name,
    description: z.string(),
    checksum: z
      .string()
      .describe("Of the highest active version, or of the code's, as in a run's definition_checksum."),
    routes: z.object({ agui: z.string(), runs: z.string() }).describe("Where to POST, from the API's root."),
  })
  .meta({ id: 'PublishedAgent' });

export const Workflow = z
  .object({
    id: z.string(),
    agent_code: z.string(),
    version: z.int(),
    definition: z.looseObject({}).describe('As it was saved. Of an agent written in code, only its outline.'),
    checksum: z.string(),
    is_active: z.boolean(),
    created_by: z.string().nullable(),
    activated_by: z.string().nullable(),
    capabilities: z.array(assets.Capability.pick({ capability_code: true, version: true, status: true })),
    ...assets.times,
  })
  .meta({ id: 'Workflow' });

/** An agent of either source. */
export type Listed = z.infer<typeof Agent> & { checksum: string };

export const listedOfCode = (
  { agentCode, description }: Pick<RemoteEntry, 'agentCode' | 'description'>,
  checksum = '',
): Listed => ({
  agent_code: agentCode,
  name: agentCode,
  description,
  source: 'code',
  owner_user_id: null,
  tenant: null,
  status: 'active',
  created_at: null,
  updated_at: null,
  checksum,
});

export function listedOfRow(row: AgentRow): Listed {
  const { audience: _audience, active_version: _version, active_checksum, user_id, ...shown } = row;
  return { ...shown, owner_user_id: user_id, source: 'stored', checksum: active_checksum ?? '' };
}

export const agentView = ({ checksum: _checksum, ...shown }: Listed): z.infer<typeof Agent> => shown;

export const publishedView = ({ agent_code, name, description, checksum }: Listed): z.infer<typeof PublishedAgent> => ({
  agent_code,
  name,
  description,
  checksum,
  routes: { agui: `/api/agents/${agent_code}/agui`, runs: '/api/runs' },
});

type WorkflowView = z.infer<typeof Workflow>;

export const workflowView = ({ agentCode, capabilities }: Stored, workflow: StoredWorkflow): WorkflowView => ({
  id: workflow.id,
  agent_code: agentCode,
  version: workflow.version,
  definition: workflow.source,
  checksum: workflow.checksum,
  is_active: isActive(workflow),
  created_by: workflow.createdBy,
  activated_by: workflow.sponsor?.id ?? null,
  capabilities: inOrder(capabilities)
    .filter(({ workflowVersion }) => workflowVersion === workflow.version)
    .map(({ code, content, status }) => ({ capability_code: code, version: content.version, status })),
  created_at: workflow.createdAt,
  updated_at: workflow.updatedAt,
});

export const workflowOfApp = ({ definition, checksum }: CatalogEntry): WorkflowView => ({
  id: checksum,
  agent_code: definition.agentCode,
  version: 0,
  definition: outlineOf(definition.graph),
  checksum,
  is_active: true,
  created_by: null,
  activated_by: null,
  capabilities: [{ capability_code: definition.agentCode, version: '0', status: 'active' }],
  created_at: null,
  updated_at: null,
});

type Detail = z.infer<typeof AgentDetail>;

const detail = (listed: Listed, active?: NonNullable<Detail['active_workflow']>): Detail => ({
  ...agentView(listed),
  suspended: false,
  capabilities: [],
  endpoints: [],
  active_workflow: active ? { id: active.id, version: active.version, checksum: active.checksum } : null,
});

export const detailOfStored = (agent: Stored): Detail => ({
  ...detail(listedOfRow(agentRow(agent)), activeWorkflow(agent)),
  suspended: agent.suspended,
  capabilities: inOrder(agent.capabilities).map((each) => assets.capabilityView(agent, each)),
  endpoints: inOrder(agent.endpoints).map((each) => assets.endpointView(agent, each)),
});

export const detailOfApp = (entry: CatalogEntry): Detail => ({
  ...detail(listedOfCode(entry.definition), workflowOfApp(entry)),
  capabilities: [assets.capabilityOfApp(entry)],
});

export const detailOfRemote = (remote: RemoteEntry): Detail => ({
  ...detail(listedOfCode(remote)),
  capabilities: assets.capabilitiesOfRemote(remote),
  endpoints: [assets.endpointOfRemote(remote)],
});
