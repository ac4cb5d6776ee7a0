import { capabilityOf } from '../../../aggregates/agent/capabilities.ts';
import { endpointOf } from '../../../aggregates/agent/endpoints.ts';
import type { Agent } from '../../../aggregates/agent/state.ts';
import { ok, type Result } from '../../../aggregates/refusal.ts';
import { addFromCard } from '../../../commands/agents/add-from-card.ts';
import { createEndpoint, deactivateEndpoint, reviseEndpoint } from '../../../commands/agents/endpoints.ts';
import { checkEndpoint } from '../../../commands/agents/health.ts';
import { createCapability, deactivateCapability, reviseCapability } from '../../../commands/agents/manage.ts';
import type { Route } from '../../http/route.ts';
import { outsideOf } from '../../registry/outside.ts';
import { jsonRoute, type Reply } from '../json-route.ts';
import * as sent from './asset-requests.ts';
import { Capability, capabilityView, Endpoint, endpointView } from './asset-responses.ts';
import { AgentParams, senderOf } from './requests.ts';
import { AgentDetail, detailOfStored } from './responses.ts';

function capabilityReply(agent: Result<Agent>, code: string): Result<Reply> {
  if (!agent.ok) return agent;
  const capability = capabilityOf(agent.value, code);
  return capability.ok ? ok({ data: capabilityView(agent.value, capability.value) }) : capability;
}

function endpointReply(agent: Result<Agent>, code: string): Result<Reply> {
  if (!agent.ok) return agent;
  const endpoint = endpointOf(agent.value, code);
  return endpoint.ok ? ok({ data: endpointView(agent.value, endpoint.value) }) : endpoint;
}

const ofCapability = { permission: 'agent:update', response: Capability, params: sent.AssetParams } as const;
const ofEndpoint = { permission: 'agent:update', response: Endpoint, params: sent.AssetParams } as const;

export const ASSET_ROUTES: Route[] = [
  jsonRoute({
    method: 'post',
    path: '/api/agents/from-card',
    summary: 'Add an outside agent from its card. It is active at once.',
    permission: 'agent:create',
    response: AgentDetail,
    status: 201,
    alsoFails: [422, 502],
    body: sent.CardBody,
    async handle({ caller, traceId, body }, dependencies) {
      const { card_url, agent_code, auth_type, credential_ref, trusted } = body;
      const agent = await addFromCard(
        dependencies.context,
        outsideOf(dependencies),
        { by: caller, traceId },
        { cardUrl: card_url, agentCode: agent_code, authType: auth_type, credentialRef: credential_ref, trusted },
      );
      return agent.ok ? ok({ data: detailOfStored(agent.value) }) : agent;
    },
  }),
  jsonRoute({
    ...ofCapability,
    method: 'post',
    path: '/api/agents/:agent_code/capabilities',
    summary: 'Give an agent a capability.',
    status: 201,
    params: AgentParams,
    body: sent.NewCapabilityBody,
    async handle(request, { context }) {
      const draft = sent.capabilityDraft(request.body.capability_code, request.body);
      return capabilityReply(await createCapability(context, senderOf(request), draft), draft.code);
    },
  }),
  jsonRoute({
    ...ofCapability,
    method: 'put',
    path: '/api/agents/:agent_code/capabilities/:code',
    summary: 'Replace a capability.',
    alsoFails: [422],
    body: sent.CapabilityBody,
    async handle(request, { context }) {
      const draft = sent.capabilityDraft(request.params.code, request.body);
      return capabilityReply(await reviseCapability(context, senderOf(request), draft), draft.code);
    },
  }),
  jsonRoute({
    ...ofCapability,
    method: 'post',
    path: '/api/agents/:agent_code/capabilities/:code/deactivate',
    summary: 'Route no more work to a capability.',
    alsoFails: [422],
    async handle(request, { context }) {
      const { code } = request.params;
      return capabilityReply(await deactivateCapability(context, senderOf(request), code), code);
    },
  }),
  jsonRoute({
    ...ofEndpoint,
    method: 'post',
    path: '/api/agents/:agent_code/endpoints',
    summary: 'Give an agent an endpoint. It is inactive until it passes a health check.',
    status: 201,
    params: AgentParams,
    body: sent.NewEndpointBody,
    async handle(request, dependencies) {
      const draft = sent.endpointDraft(request.body.endpoint_code, request.body);
      const agent = await createEndpoint(dependencies.context, outsideOf(dependencies), senderOf(request), draft);
      return endpointReply(agent, draft.code);
    },
  }),
  jsonRoute({
    ...ofEndpoint,
    method: 'put',
    path: '/api/agents/:agent_code/endpoints/:code',
    summary: 'Replace an endpoint. It is inactive until it passes a health check.',
    alsoFails: [422],
    body: sent.EndpointBody,
    async handle(request, dependencies) {
      const draft = sent.endpointDraft(request.params.code, request.body);
      const agent = await reviseEndpoint(dependencies.context, outsideOf(dependencies), senderOf(request), draft);
      return endpointReply(agent, draft.code);
    },
  }),
  jsonRoute({
    ...ofEndpoint,
    method: 'post',
    path: '/api/agents/:agent_code/endpoints/:code/health-check',
    summary: "Read an endpoint's card, which makes it active or unhealthy.",
    alsoFails: [422, 502],
    async handle(request, dependencies) {
      const { code } = request.params;
      const agent = await checkEndpoint(dependencies.context, outsideOf(dependencies), senderOf(request), code);
      return endpointReply(agent, code);
    },
  }),
  jsonRoute({
    ...ofEndpoint,
    method: 'post',
    path: '/api/agents/:agent_code/endpoints/:code/deactivate',
    summary: 'Route no more work to an endpoint.',
    alsoFails: [422],
    async handle(request, { context }) {
      const { code } = request.params;
      return endpointReply(await deactivateEndpoint(context, senderOf(request), code), code);
    },
  }),
];
