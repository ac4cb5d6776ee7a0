import { z } from 'zod';
import { AUTH_TYPES, CAPABILITY_TYPES } from '../../../aggregates/agent/events.ts';
import type * as stored from '../../../aggregates/agent/state.ts';
import { skillOf } from '../../../commands/agents/published.ts';
import type { CatalogEntry, RemoteEntry } from '../../../commands/ports.ts';
import { capabilityRow, endpointRow } from '../../../projections/tables/agent-assets.ts';

export const times = { created_at: z.iso.datetime().nullable(), updated_at: z.iso.datetime().nullable() };

const AnyObject = z.looseObject({}).nullable();

export const Capability = z
  .object({
    agent_code: z.string(),
    capability_code: z.string(),
    name: z.string(),
    description: z.string(),
    capability_type: z.enum(CAPABILITY_TYPES),
    version: z.string(),
    workflow_id: z.string().nullable(),
    workflow_version: z.int().nullable(),
    input_schema: AnyObject,
    output_schema: AnyObject,
    config: AnyObject,
    status: z.enum(['active', 'inactive']),
    ...times,
  })
  .meta({ id: 'Capability' });

export const Endpoint = z
  .object({
    agent_code: z.string(),
    endpoint_code: z.string(),
    protocol: z.literal('a2a'),
    transport: z.enum(['http', 'https']),
    address: z.string(),
    auth_type: z.enum([...AUTH_TYPES, 'by_card']),
    credential_ref: z.string().nullable(),
    trusted: z.boolean(),
    config: AnyObject,
    status: z.enum(['inactive', 'active', 'unhealthy']),
    last_healthy_at: z.iso.datetime().nullable(),
    last_error: z.string().nullable(),
    ...times,
  })
  .meta({ id: 'Endpoint' });

type CapabilityView = z.infer<typeof Capability>;
type EndpointView = z.infer<typeof Endpoint>;

const OF_CODE = { config: null, status: 'active', created_at: null, updated_at: null } as const;

const protocolOf = (address: string): Pick<EndpointView, 'protocol' | 'transport'> => ({
  protocol: 'a2a',
  transport: address.startsWith('https:') ? 'https' : 'http',
});

export function capabilityView({ agentCode, workflows }: stored.Agent, capability: stored.Capability): CapabilityView {
  const { inputSchema = null, outputSchema = null, config = null } = capability.content;
  return {
    ...capabilityRow(agentCode, capability),
    workflow_id: workflows.get(capability.workflowVersion ?? 0)?.id ?? null,
    input_schema: inputSchema,
    output_schema: outputSchema,
    config,
  };
}

export const endpointView = ({ agentCode }: stored.Agent, endpoint: stored.Endpoint): EndpointView => ({
  ...endpointRow(agentCode, endpoint),
  ...protocolOf(endpoint.address),
  config: endpoint.config ?? null,
});

export function capabilityOfApp(entry: CatalogEntry): CapabilityView {
  const { code, name, description, version, inputSchema = null, outputSchema = null } = skillOf(entry);
  return {
    agent_code: code,
    capability_code: code,
    name,
    description,
    capability_type: 'workflow',
    version,
    workflow_id: entry.checksum,
    workflow_version: 0,
    input_schema: inputSchema,
    output_schema: outputSchema,
    ...OF_CODE,
  };
}

export const capabilitiesOfRemote = ({ agentCode, description, capabilities }: RemoteEntry): CapabilityView[] =>
  capabilities.map((code) => ({
    agent_code: agentCode,
    capability_code: code,
    name: code,
    description,
    capability_type: 'remote',
    version: '0',
    workflow_id: null,
    workflow_version: null,
    input_schema: null,
    output_schema: null,
    ...OF_CODE,
  }));

export const endpointOfRemote = ({ agentCode, endpoint }: RemoteEntry): EndpointView => ({
  agent_code: agentCode,
  endpoint_code: endpoint.code,
  ...protocolOf(endpoint.address),
  address: endpoint.address,
  auth_type: endpoint.authType,
  credential_ref: endpoint.credentialRef ?? null,
  trusted: endpoint.trusted,
  last_healthy_at: null,
  last_error: null,
  ...OF_CODE,
});
