import { agentNotFound } from '../aggregates/agent/access.ts';
import { digest } from '../aggregates/digest.ts';
import { isConversation } from '../aggregates/input.ts';
import { isOwner } from '../aggregates/principal.ts';
import type { Result } from '../aggregates/refusal.ts';
import type { Origin } from '../aggregates/run/events.ts';
import { idTaken } from '../aggregates/run/lifecycle.ts';
import { threadTaken } from '../aggregates/thread/machine.ts';
import { initial as noThread } from '../aggregates/thread/state.ts';
import { traceContextFor } from '../aggregates/trace-context.ts';
import { findAgent, outlivesAgent } from './agents/find.ts';
import type { Context } from './context.ts';
import { resolveRun } from './find.ts';
import { flowInputOf } from './flow-input.ts';
import { branchPoint, place } from './placement.ts';
import type { CatalogEntry as Agent } from './ports.ts';
import { once } from './start/once.ts';
import { recordRun, type Started } from './start/record.ts';
import { digestOf, isRepeat, repeatOf } from './start/repeats.ts';
import {
  checkChosenRunId,
  checkRequest,
  clashingTool,
  type StartRequest,
  withSystemMessages,
} from './start/request.ts';

/** What recognises a request that comes again under its idempotency key. */
type Keyed = {
  runId: string;
  requestDigest: string;
  provenance?: Pick<Origin, 'messageId' | 'referenceTaskIds' | 'sentBy' | 'delegatedBy' | 'allowance'>;
};

async function create(context: Context, agent: Agent, request: StartRequest, keyed?: Keyed): Promise<Result<Started>> {
  const { runs, threads, ids } = context;
  const { principal, agentCode, threadId, parentRunId, provider, model } = request;
  const history = checkRequest(context, agent, request);
  if (!history.ok) return history;
  const client = withSystemMessages(request.client ?? {}, history.value);
  const { runId, requestDigest } = keyed ?? {
    runId: request.runId,
    requestDigest: digestOf(request, client, history.value),
  };

  const thread = threadId === undefined ? noThread : await threads.load(threadId);
  if (thread.status !== 'new' && !isOwner(principal, thread.owner)) return threadTaken(thread.id);
  const earlier = runId === undefined ? undefined : await runs.load(runId);
  if (earlier && earlier.status !== 'new') {
    const repeat = repeatOf(earlier, principal, requestDigest);
    return keyed || !repeat.ok || isRepeat(earlier, thread, request, history.value) ? repeat : idTaken(earlier.id);
  }

  const clash = clashingTool(agent, client);
  if (clash) return clash;
  const usable = agent.checkModel?.({ provider, model }) ?? context.catalog.checkModel(agentCode, { provider, model });
  if (!usable.ok) return usable;
  const placed = await place(context, thread, request.input, history.value);
  if (!placed.ok) return placed;
  let { input, placement } = placed.value;
  if (parentRunId !== undefined) {
    const branchFrom = await branchPoint(context, thread, parentRunId);
    if (!branchFrom.ok) return branchFrom;
    const regenerates = isConversation(input) && input.messages.length === 0;
    if (!regenerates) placement = { ...placement, branchFrom: branchFrom.value ?? placement.branchFrom };
  }

  const flowInput = await flowInputOf(context, agent, input, history.value);
  if (!flowInput.ok) return flowInput;

  const { definition, checksum: definitionChecksum, workflowVersion } = agent;
  const origin: Origin = {
    runId: runId ?? ids.uuid(),
    agentCode,
    definitionChecksum,
    workflowVersion,
    triggerType: request.triggerType ?? 'api',
    ...traceContextFor(request, ids),
    keySeed: ids.hex(32),
    requestDigest,
    ...keyed?.provenance,
    ...(threadId !== undefined && { threadId, placement, onBusy: request.onBusy ?? definition.onBusy }),
    parentRunId,
    ...(request.rehearsal && { rehearsal: request.rehearsal }),
    provider,
    model,
  };
  return recordRun(context, definition, thread, { origin, principal, input, flowInput: flowInput.value, client });
}

/** Checks everything first, so that a refused request stores nothing. Resolves once the run is durable. */
export async function startRun(context: Context, request: StartRequest): Promise<Result<Started>> {
  const { principal, agentCode, workflowVersion, runId } = request;
  const agent = await findAgent(context, principal, agentCode, workflowVersion);
  if (!agent.ok) {
    const earlier = runId === undefined ? undefined : await resolveRun(context, runId);
    if (!outlivesAgent(principal, agentCode, earlier)) return agent;
    // The id is taken, so this can only find a repeat or a conflict.
    const { definitionChecksum: checksum } = earlier.origin;
    return create(context, { definition: context.definitions.of(checksum), checksum }, request);
  }
  const chosen = await checkChosenRunId(context, principal, runId);
  return chosen.ok ? create(context, agent.value, { ...request, principal: agent.value.principal }) : chosen;
}

/** As `startRun`, for a caller that has found the agent, and derives the run's id from the request. */
export const startKeyedRun: (...given: Required<Parameters<typeof create>>) => Promise<Result<Started>> = create;

/** As `startRun`, for an agent of refold's own. */
export async function startBuiltInRun(context: Context, request: StartRequest): Promise<Result<Started>> {
  const agent = context.catalog.find(request.agentCode);
  return agent ? create(context, agent, request) : agentNotFound(request.agentCode);
}

/** As `startRun`, at most once for each key of each user. */
export function startRunOnce(
  context: Context,
  key: string,
  request: Omit<StartRequest, 'runId'>,
): Promise<Result<Started>> {
  const { principal, traceId: _differsEachTime, traceparent: _differsToo, triggerType = 'api', ...asked } = request;
  const requestDigest = digest({ ...asked, triggerType });
  return once(context, { use: 'create', who: principal, key, requestDigest }, async (runId) => {
    const agent = await findAgent(context, principal, request.agentCode, request.workflowVersion);
    if (!agent.ok) return agent;
    return create(context, agent.value, { ...request, principal: agent.value.principal }, { runId, requestDigest });
  });
}
