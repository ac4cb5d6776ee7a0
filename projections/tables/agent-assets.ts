import type { AuthType, CapabilityFacts } from '../../aggregates/agent/events.ts';
import type { Capability, Endpoint } from '../../aggregates/agent/state.ts';
import { boolean, code, id, integer, json, name, optional, type RowOf, type Table, text, time } from './columns.ts';

const owner = { user_id: name("The agent's owner."), tenant: optional(name("The owner's tenant.")) };

export const capabilities = {
  name: 'capabilities',
  comment: 'One row per capability of a stored agent.',
  columns: {
    agent_code: id('The agent.'),
    capability_code: id('What routing asks for.'),
    ...owner,
    capability_type: code<CapabilityFacts['kind']>('workflow, remote, tool or custom.'),
    status: code<CapabilityFacts['status']>('active or inactive.'),
    workflow_version: optional(integer('The version that it runs, if its type is workflow.')),
    created_at: time('When it was created.'),
    updated_at: time('When it last changed.'),
    version: text('Its version, as text.'),
    name: text('What people call it.'),
    description: text('What it does.'),
    input_schema: json('What its input must fit.'),
    output_schema: json('What its result must fit.'),
    config: json("Its owner's notes, which refold does not read."),
  },
  key: ['agent_code', 'capability_code'],
  indexes: [
    ['capability_code', 'agent_code'],
    ['tenant', 'agent_code'],
  ],
} satisfies Table;

export const endpoints = {
  name: 'endpoints',
  comment: 'One row per endpoint of a stored agent.',
  columns: {
    agent_code: id('The agent.'),
    endpoint_code: id('The endpoint.'),
    ...owner,
    status: code<Endpoint['status']>('inactive, active or unhealthy.'),
    auth_type: code<AuthType>('goai_hmac_sha256, bearer or none.'),
    credential_ref: optional(name('The name of its secret.')),
    trusted: boolean('Whether the peer is believed when it says for whom it acts.'),
    last_healthy_at: optional(time('When a check that was asked for passed, or a periodic one found it well again.')),
    created_at: time('When it was created.'),
    updated_at: time('When it last changed.'),
    address: text("The agent's URL."),
    last_error: optional(text('Why it is unhealthy.')),
    config: json("Its owner's notes, which refold does not read."),
  },
  key: ['agent_code', 'endpoint_code'],
  indexes: [['tenant', 'agent_code']],
} satisfies Table;

type Unowned<Of extends Table> = Omit<RowOf<Of>, keyof typeof owner>;

export const capabilityRow = (agentCode: string, capability: Capability): Unowned<typeof capabilities> => ({
  agent_code: agentCode,
  capability_code: capability.code,
  capability_type: capability.kind,
  status: capability.status,
  workflow_version: capability.workflowVersion ?? null,
  created_at: capability.createdAt,
  updated_at: capability.updatedAt,
  version: capability.content.version,
  name: capability.content.name,
  description: capability.content.description,
  input_schema: capability.content.inputSchema ?? null,
  output_schema: capability.content.outputSchema ?? null,
  config: capability.content.config ?? null,
});

export const endpointRow = (agentCode: string, endpoint: Endpoint): Unowned<typeof endpoints> => ({
  agent_code: agentCode,
  endpoint_code: endpoint.code,
  status: endpoint.status,
  auth_type: endpoint.authType,
  credential_ref: endpoint.credentialRef ?? null,
  trusted: endpoint.trusted,
  last_healthy_at: endpoint.lastHealthyAt ?? null,
  created_at: endpoint.createdAt,
  updated_at: endpoint.updatedAt,
  address: endpoint.address,
  last_error: endpoint.lastError ?? null,
  config: endpoint.config ?? null,
});
