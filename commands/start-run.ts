import { isDeepStrictEqual } from 'node:util';
import { z } from 'zod';
import { agentNotFound } from '../aggregates/agent/access.ts';
import type { BusyPolicy, Definition } from '../aggregates/definition/definition.ts';
import { toolsIn } from '../aggregates/definition/graph.ts';
import { checksum, digest } from '../aggregates/digest.ts';
import { ChosenId } from '../aggregates/identifiers.ts';
import { type ClientInput, InputMessage, isConversation, openingMessages, plainText } from '../aggregates/input.ts';
import { type Json, nestsDeeperThan } from '../aggregates/json.ts';
import { isOwner, maySee, ownerOf, type Principal } from '../aggregates/principal.ts';
import { invalid, ok, problemsOf, type Result, refused } from '../aggregates/refusal.ts';
import type { OuterCommand } from '../aggregates/run/commands.ts';
import type { Origin, TriggerType } from '../aggregates/run/events.ts';
import { idTaken } from '../aggregates/run/lifecycle.ts';
import type { Run } from '../aggregates/run/state.ts';
import { decide as decideThread } from '../aggregates/thread/decide.ts';
import { threadTaken } from '../aggregates/thread/machine.ts';
import { gistOf, merge } from '../aggregates/thread/merge.ts';
import { initial as noThread, type Thread } from '../aggregates/thread/state.ts';
import { type TraceContext, traceContextFor } from '../aggregates/trace-context.ts';
import { findAgent, outlivesAgent } from './agents/find.ts';
import type { Context } from './context.ts';
import { isErased, resolveRun } from './find.ts';
import { flowInputOf, takesMessages } from './flow-input.ts';
import { branchPoint, place } from './placement.ts';
import { type CatalogEntry as Agent, type ModelChoice, StoreUnavailable } from './ports.ts';
import { endsWithQuestionOf } from './question.ts';
import { takeTurn, turnRequestOf } from './turns.ts';

export type StartRequest = ModelChoice &
  Partial<TraceContext> & {
    principal: Principal;
    agentCode: string;
    /** Of a stored agent. Without it, the highest active version. */
    workflowVersion?: number;
    /** Text, `{ messages }`, or any other JSON, which the model is shown as it is. */
    input: Json;
    client?: ClientInput;
    /** Sending the same id and input again gives the first run. */
    runId?: string;
    threadId?: string;
    parentRunId?: string;
    triggerType?: TriggerType;
    /** Overrides the agent's policy. */
    onBusy?: BusyPolicy;
    rehearsal?: Origin['rehearsal'];
  };

/** `created` is false for a repeat. */
export type Started = { run: Run; created: boolean };

/** What recognises a request that comes again under its idempotency key. */
type Keyed = {
  runId: string;
  requestDigest: string;
  provenance?: Pick<Origin, 'messageId' | 'referenceTaskIds' | 'sentBy' | 'delegatedBy' | 'allowance'>;
};

/** The ids that keys, messages, events and ticks stand for. No client may choose one, or it could take another's key first. */
const KEYED_ID = /^(idem-|retry-|call-|event-|tick-|a2a_)[0-9a-f]{48}$/;

export const keyReused = refused(
  'IDEMPOTENCY_KEY_REUSED',
  'This Idempotency-Key was used for another request. Send the first request again, or choose a new key.',
);

const Checked = z.object({
  runId: ChosenId.optional(),
  threadId: ChosenId.optional(),
  parentRunId: ChosenId.optional(),
});

/** Refuses an id of the form that keys stand for, unless it names a run that the client may come back to. */
export async function checkChosenRunId(context: Context, who: Principal, runId = ''): Promise<Result<void>> {
  if (!KEYED_ID.test(runId)) return ok(undefined);
  const run = await resolveRun(context, runId);
  return run && maySee(who, run.principal)
    ? ok(undefined)
    : refused('INVALID_ID', 'Run ids of this form are reserved for Idempotency-Key, A2A and triggers. Choose another.');
}

function checkRequest({ limits }: Context, agent: Agent, request: StartRequest): Result<InputMessage[] | undefined> {
  const ids = Checked.safeParse(request);
  if (!ids.success) return invalid(...problemsOf(ids.error));
  if (nestsDeeperThan(request.input, limits.jsonDepth)) {
    return invalid({ field: 'input', reason: `is nested deeper than ${limits.jsonDepth} levels (LIMIT_JSON_DEPTH)` });
  }
  if (request.input === '') return invalid({ field: 'input', reason: 'is empty' });
  if (!isConversation(request.input)) return ok(undefined);
  if (request.threadId === undefined && takesMessages(agent.definition)) return ok(undefined);
  const messages = z.array(InputMessage).safeParse(request.input.messages);
  return messages.success ? ok(messages.data) : invalid(...problemsOf(messages.error, 'input', 'messages'));
}

function clashingTool({ definition }: Agent, { tools = [] }: ClientInput): Result<never> | undefined {
  if (tools.length === 0) return undefined;
  const taken = new Set([...toolsIn(definition.graph)].map(({ wireName }) => wireName));
  for (const [index, { name }] of tools.entries()) {
    if (taken.has(name)) return invalid({ field: `tools.${index}.name`, reason: `another tool is named ${name}` });
    taken.add(name);
  }
  return undefined;
}

/** A client's system messages are not the operator's instructions, so they reach the model as context. */
function withSystemMessages(client: ClientInput, history: readonly InputMessage[] = []): ClientInput {
  const extra = history
    .filter(({ role }) => role === 'system' || role === 'developer')
    .map(({ role, content }) => ({ description: `${role} message`, value: plainText(content) }));
  return extra.length === 0 ? client : { ...client, context: [...(client.context ?? []), ...extra] };
}

/**
 * A client that comes back holds more than it first sent: the reply so far, the changed state, perhaps the history.
 * So the digest covers only the message being answered, and `isRepeat` looks at the rest.
 */
function digestOf(request: StartRequest, client: ClientInput, history?: readonly InputMessage[]): string {
  const { agentCode, workflowVersion, threadId, parentRunId, provider, model } = request;
  const asked = history ? history.findLast(({ role }) => role === 'user')?.content : request.input;
  return digest({
    agentCode,
    workflowVersion,
    threadId,
    parentRunId,
    provider,
    model,
    asked,
    client: { ...client, state: undefined },
  });
}

function isRepeat(run: Run, thread: Thread, { client }: StartRequest, history?: readonly InputMessage[]): boolean {
  const stateChanged = !isDeepStrictEqual(run.sharedState, run.client.state);
  if (!stateChanged && client?.state !== undefined && !isDeepStrictEqual(client.state, run.sharedState)) return false;
  if (!history) return true;
  const merged = merge(thread, history);
  if (!merged.ok) return false;
  const { fresh } = merged.value;
  if (fresh.length > 0 && !endsWithQuestionOf(run, thread, history)) return false;
  const recorded = new Set(openingMessages(run.id, run.input).map(gistOf));
  return fresh.slice(0, -1).every((message) => recorded.has(gistOf(message)));
}

const repeatOf = (earlier: Run, who: Principal, requestDigest: string): Result<Started> =>
  isOwner(who, earlier.principal) && earlier.origin.requestDigest === requestDigest
    ? ok({ run: earlier, created: false })
    : idTaken(earlier.id);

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

type Creation = Omit<Extract<OuterCommand, { type: 'CreateRun' }>, 'type'>;

/** Makes a run durable and asks for its turn, unless its thread would refuse that. */
export async function recordRun(
  context: Context,
  definition: Definition,
  thread: Thread,
  creation: Creation,
): Promise<Result<Started>> {
  const { origin } = creation;
  const shed = context.admit?.(creation.principal);
  if (shed && (await context.runs.load(origin.runId)).status === 'new') return shed;
  if (thread.status !== 'new') {
    const foreseen = decideThread(thread, { ...turnRequestOf(context, creation), at: context.clock.now() });
    if (!foreseen.ok) return foreseen;
  }
  await context.definitions.store(origin.definitionChecksum, definition, origin.traceId);
  const sent = await context.runs.sendFirst(origin.runId, { type: 'CreateRun', ...creation });
  if (!sent.ok) return sent;
  const { state, events } = sent.value;
  // The run is durable and will get its turn, so an outage now must not be reported as a failure to start it.
  const stillQueued = (error: unknown): Result<Run> => {
    if (error instanceof StoreUnavailable) return ok(state);
    throw error;
  };
  const run = state.turn === 'wanted' ? await takeTurn(context, state).catch(stillQueued) : ok(state);
  return run.ok ? ok({ run: run.value, created: events.length > 0 }) : run;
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

/**
 * As `startRun`, at most once for each key of each user. The key stands for a run id, so the first append to that
 * stream settles every race, between processes too.
 */
export async function startRunOnce(
  context: Context,
  key: string,
  request: Omit<StartRequest, 'runId'>,
): Promise<Result<Started>> {
  const { principal, traceId: _differsEachTime, traceparent: _differsToo, triggerType = 'api', ...asked } = request;
  const runId = `idem-${checksum(['create', ownerOf(principal), key]).slice(0, 48)}`;
  const requestDigest = digest({ ...asked, triggerType });
  const start = async (): Promise<Result<Started>> => {
    // Before any check, so that the first run is still found after its agent has changed or gone.
    const earlier = await context.runs.load(runId);
    if (await isErased(context, earlier)) return keyReused;
    if (earlier.status !== 'new') return repeatOf(earlier, principal, requestDigest);
    const agent = await findAgent(context, principal, request.agentCode, request.workflowVersion);
    if (!agent.ok) return agent;
    return create(context, agent.value, { ...request, principal: agent.value.principal }, { runId, requestDigest });
  };
  const started = await start();
  return !started.ok && started.refusal.code === 'RUN_ALREADY_EXISTS' ? keyReused : started;
}
