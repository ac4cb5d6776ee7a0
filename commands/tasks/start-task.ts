import { digest } from '../../aggregates/digest.ts';
import type { Json } from '../../aggregates/json.ts';
import { problemsAgainst } from '../../aggregates/json-schema.ts';
import { keyedId, keyOf } from '../../aggregates/keyed-ids.ts';
import { ownerOf, type Principal } from '../../aggregates/principal.ts';
import { invalid, ok, problemsUnder, type Result, refused } from '../../aggregates/refusal.ts';
import { allowanceFor } from '../../aggregates/run/budget.ts';
import { checkChain } from '../../aggregates/run/chain.ts';
import type { Allowance, DelegatedBy } from '../../aggregates/run/events.ts';
import type { Run } from '../../aggregates/run/state.ts';
import type { TraceContext } from '../../aggregates/trace-context.ts';
import { findAgent } from '../agents/find.ts';
import type { Skill } from '../agents/published.ts';
import type { Context } from '../context.ts';
import { findThread, holderOf } from '../find.ts';
import type { CatalogEntry } from '../ports.ts';
import { checkChosenRunId } from '../start/request.ts';
import { startKeyedRun } from '../start-run.ts';
import { believed, findTask, type TaskCaller } from './caller.ts';
import { findPublished, skillAsked } from './published.ts';
import { referredTo } from './references.ts';

type TaskRequest = TraceContext & {
  agentCode: string;
  messageId: string;
  /** Only a peer may choose one. */
  taskId?: string;
  contextId?: string;
  referenceTaskIds?: string[];
  capabilityCode?: string;
  delegatedBy?: DelegatedBy;
  onBehalfOf?: Principal;
  /** Whether the caller waits for the task, and so could not answer one that is ahead of it. */
  waits: boolean;
  /** Of what the message says, to tell a repeat from another message with the same id. */
  contentDigest: string;
  /** It may download files, so it is called only for a task that is new and allowed. */
  readInput(agent: CatalogEntry): Promise<Result<Json>>;
};

const idReused = invalid({
  field: 'message',
  reason: 'has the messageId or the taskId of another message. Send that one again, or choose new ids.',
});

async function checkNotBlocked(context: Context, who: Principal, threadId: string): Promise<Result<void>> {
  const thread = await findThread(context, who, threadId);
  const holder = thread.ok ? await holderOf(context, thread.value) : undefined;
  return holder?.status === 'waiting_input'
    ? refused('THREAD_UNAVAILABLE', `This context waits for an answer. Answer or cancel task ${holder.id} first.`)
    : ok(undefined);
}

/** A flow checks its own input, but a stored capability may ask for more. */
function checkInput({ workflowVersion, inputSchema }: Skill, input: Json): Result<void> {
  const problems = workflowVersion !== undefined && inputSchema ? problemsAgainst(inputSchema, input) : [];
  return problems.length === 0 ? ok(undefined) : invalid(...problemsUnder('input', problems));
}

/** A local child is held to what is left of its parent's budgets. */
async function allowanceOf(
  { runs, definitions }: Context,
  { peer }: TaskCaller,
  { runId, delegationId }: Partial<DelegatedBy> = {},
): Promise<Allowance | undefined> {
  if (!peer?.isLocal || runId === undefined || delegationId === undefined) return undefined;
  const parent = await runs.load(runId);
  if (!parent.delegating.children.has(delegationId)) return undefined;
  return allowanceFor(parent, definitions.of(parent.origin.definitionChecksum), delegationId);
}

/** The message's id stands for the run's, so the first append settles every race, and a repeat finds the first task. */
export async function startTask(context: Context, caller: TaskCaller, request: TaskRequest): Promise<Result<Run>> {
  const { agentCode, messageId, taskId, contextId, capabilityCode, delegatedBy, contentDigest } = request;
  const principal = believed(caller, request.onBehalfOf) ?? caller.principal;
  const key = keyOf('task', ownerOf(caller.principal), agentCode, messageId);
  const runId = taskId ?? keyedId('a2a_', key);
  // A local agent never goes on with a child's conversation, and a thread would double the child's appends.
  const threadId = contextId ?? (caller.peer?.isLocal ? undefined : `thread_${key}`);
  const requestDigest = digest([key, threadId, capabilityCode, contentDigest]);

  // Before any check, so that the first task is still found after its agent has changed or gone.
  const earlier = await context.runs.load(runId);
  if (earlier.status !== 'new') {
    const found = await findTask(context, caller, agentCode, runId);
    return found.ok && earlier.origin.requestDigest === requestDigest ? found : idReused;
  }

  const published = await findPublished(context, agentCode, principal);
  const skill = published.ok ? skillAsked(published.value, capabilityCode) : published;
  if (!skill.ok) return skill;
  const agent = await findAgent(context, principal, agentCode, skill.value.workflowVersion);
  if (!agent.ok) return agent;
  const chain = checkChain(delegatedBy?.chain ?? [], agentCode, context.limits.delegationDepth);
  if (!chain.ok) return chain;
  const chosen = await checkChosenRunId(context, principal, taskId);
  if (!chosen.ok) return chosen;
  if (request.waits && contextId !== undefined && agent.value.definition.onBusy === 'queue') {
    const free = await checkNotBlocked(context, principal, contextId);
    if (!free.ok) return free;
  }
  const input = await request.readInput(agent.value);
  if (!input.ok) return input;
  const fits = checkInput(skill.value, input.value);
  if (!fits.ok) return fits;

  const { traceId, traceparent } = request;
  const sentBy = caller.peer?.agentCode;
  // Anyone may name a chain, which can only get them refused. A parent is recorded only beside who vouches for it.
  const provenance = {
    messageId,
    referenceTaskIds: request.referenceTaskIds,
    sentBy,
    delegatedBy: delegatedBy && (sentBy === undefined ? { chain: delegatedBy.chain } : delegatedBy),
    allowance: await allowanceOf(context, caller, delegatedBy),
  };
  const client = await referredTo(context, caller, request);
  const started = await startKeyedRun(
    context,
    agent.value,
    { principal: agent.value.principal, agentCode, threadId, traceId, traceparent, input: input.value, client },
    { runId, requestDigest, provenance },
  );
  if (started.ok) return ok(started.value.run);
  return started.refusal.code === 'RUN_ALREADY_EXISTS' ? idReused : started;
}
