import type { Agent } from '../../../aggregates/agent/state.ts';
import { workflowOf } from '../../../aggregates/agent/workflows.ts';
import { ok, type Result } from '../../../aggregates/refusal.ts';
import * as manage from '../../../commands/agents/manage.ts';
import type { Route } from '../../http/route.ts';
import { outsideOf } from '../../registry/outside.ts';
import { jsonRoute, type Reply } from '../json-route.ts';
import {
  ActivationQuery,
  AgentParams,
  NewAgentBody,
  NewWorkflowBody,
  ProfileBody,
  senderOf,
  WorkflowBody,
  WorkflowParams,
} from './requests.ts';
import { AgentDetail, detailOfStored, Workflow, workflowView } from './responses.ts';

const detailReply = (agent: Result<Agent>): Result<Reply> =>
  agent.ok ? ok({ data: detailOfStored(agent.value) }) : agent;

function workflowReply(agent: Result<Agent>, version: number): Result<Reply> {
  if (!agent.ok) return agent;
  const workflow = workflowOf(agent.value, version);
  return workflow.ok ? ok({ data: workflowView(agent.value, workflow.value) }) : workflow;
}

const ofAgent = { response: AgentDetail, params: AgentParams };
const ofVersion = { response: Workflow, params: WorkflowParams };

export const WRITING_ROUTES: Route[] = [
  jsonRoute({
    method: 'post',
    path: '/api/agents',
    summary: 'Create an agent. It is inactive, and has no workflow.',
    permission: 'agent:create',
    response: AgentDetail,
    status: 201,
    body: NewAgentBody,
    handle: async ({ caller, traceId, body: { agent_code, ...profile } }, { context }) =>
      detailReply(await manage.createAgent(context, { agentCode: agent_code, by: caller, traceId }, profile)),
  }),
  jsonRoute({
    ...ofAgent,
    method: 'put',
    path: '/api/agents/:agent_code',
    summary: "Change an agent's name and description.",
    permission: 'agent:update',
    body: ProfileBody,
    handle: async (request, { context }) =>
      detailReply(await manage.describeAgent(context, senderOf(request), request.body)),
  }),
  jsonRoute({
    ...ofAgent,
    method: 'post',
    path: '/api/agents/:agent_code/activate',
    summary: 'Publish an agent, if it passes the gate.',
    alsoFails: [422],
    permission: 'agent:activate',
    handle: async (request, dependencies) =>
      detailReply(await manage.activateAgent(dependencies.context, outsideOf(dependencies), senderOf(request))),
  }),
  jsonRoute({
    ...ofAgent,
    method: 'post',
    path: '/api/agents/:agent_code/deactivate',
    summary: 'Refuse new runs of an agent. Those that have begun go on.',
    permission: 'agent:activate',
    handle: async (request, { context }) => detailReply(await manage.deactivateAgent(context, senderOf(request))),
  }),
  jsonRoute({
    method: 'post',
    path: '/api/agents/:agent_code/workflows',
    summary: 'Save a new workflow version. It is inactive.',
    permission: 'agent:update',
    response: Workflow,
    status: 201,
    params: AgentParams,
    body: NewWorkflowBody,
    async handle(request, { context }) {
      const { version, definition: source } = request.body;
      return workflowReply(await manage.createWorkflow(context, senderOf(request), { version, source }), version);
    },
  }),
  jsonRoute({
    ...ofVersion,
    method: 'put',
    path: '/api/agents/:agent_code/workflows/:version',
    summary: 'Replace the definition of an inactive version.',
    permission: 'agent:update',
    body: WorkflowBody,
    async handle(request, { context }) {
      const draft = { version: request.params.version, source: request.body.definition };
      return workflowReply(await manage.reviseWorkflow(context, senderOf(request), draft), draft.version);
    },
  }),
  jsonRoute({
    ...ofVersion,
    method: 'post',
    path: '/api/agents/:agent_code/workflows/:version/activate',
    summary: 'Activate a version, which cannot then be changed.',
    permission: 'agent:activate',
    query: ActivationQuery,
    async handle(request, { context }) {
      const { version } = request.params;
      return workflowReply(
        await manage.activateWorkflow(context, senderOf(request), version, request.query.checksum),
        version,
      );
    },
  }),
  jsonRoute({
    ...ofVersion,
    method: 'post',
    path: '/api/agents/:agent_code/workflows/:version/deactivate',
    summary: 'Refuse new runs of a version. Those that have begun go on.',
    permission: 'agent:activate',
    async handle(request, { context }) {
      const { version } = request.params;
      return workflowReply(await manage.deactivateWorkflow(context, senderOf(request), version), version);
    },
  }),
];
