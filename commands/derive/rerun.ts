import { digest } from '../../aggregates/digest.ts';
import type { Json } from '../../aggregates/json.ts';
import type { Principal } from '../../aggregates/principal.ts';
import { type Result, refused } from '../../aggregates/refusal.ts';
import { hasEnded } from '../../aggregates/run/state.ts';
import { lastOfTurns } from '../../aggregates/thread/deferred.ts';
import type { Thread } from '../../aggregates/thread/state.ts';
import type { TraceContext } from '../../aggregates/trace-context.ts';
import type { Context } from '../context.ts';
import { findThread } from '../find.ts';
import { once } from '../start/once.ts';
import type { Started } from '../start/record.ts';
import { agentToday, inPlaceOf, recordDerived } from './record.ts';
import { cannot, derivedOrigin, findSource } from './source.ts';

/** `key` makes the request safe to send again. */
type RerunRequest = Partial<TraceContext> & { key?: string };

type Begin = (given: { runId: string; requestDigest: string }) => Promise<Result<Started>>;

function onceIfKeyed(
  context: Context,
  who: Principal,
  key: string | undefined,
  asked: Json,
  begin: Begin,
): Promise<Result<Started>> {
  const requestDigest = digest(asked);
  const beginAs = (runId: string) => begin({ runId, requestDigest });
  return key ? once(context, { use: 'replay', who, key, requestDigest }, beginAs) : beginAs(context.ids.uuid());
}

type Rerun = Parameters<Begin>[0] & Partial<TraceContext> & { inputOf?(head: number): Json; threadId?: string };

async function rerun(context: Context, who: Principal, sourceId: string, request: Rerun): Promise<Result<Started>> {
  const { inputOf, threadId, ...given } = request;
  const source = await findSource(context, who, sourceId, 'run again');
  if (!source.ok) return source;
  const { run } = source.value;
  if (threadId !== undefined && run.origin.threadId !== threadId) {
    return cannot('run again', run, `it is not a run of thread ${threadId}.`);
  }
  if (!hasEnded(run)) return cannot('run again', run, `it is still ${run.status}. Wait for it to end, or cancel it.`);
  const agent = await agentToday(context, who, run, run.origin.workflowVersion);
  if (!agent.ok) return agent;
  const origin = derivedOrigin(context, run, agent.value, { ...given, triggerType: 'replay' });
  const { actsAs, instructions } = run.heritage ?? {};
  return recordDerived(context, source.value, {
    agent: agent.value,
    origin: { ...origin, ...inPlaceOf(who, run) },
    principal: agent.value.principal,
    bequest: run.origin.rehearsal && { steps: [], actsAs, instructions },
    input: inputOf?.(run.head),
  });
}

/** The same input as a new run, which keeps nothing: its models and tools are called for real. */
export const rerunRun = (
  context: Context,
  who: Principal,
  sourceId: string,
  { key, traceId, traceparent }: RerunRequest,
): Promise<Result<Started>> =>
  onceIfKeyed(context, who, key, ['run', sourceId], (given) =>
    rerun(context, who, sourceId, { ...given, traceId, traceparent }),
  );

/** `messagesOf` gives the line that ends at `head`, as the new run's input is to show it. */
type ThreadRerunRequest = RerunRequest & {
  sourceRunId?: string;
  messagesOf(thread: Thread, head: number): Json;
};

/** As `rerunRun`, for a run of this thread, by default the one of its last turn. */
export function rerunThread(
  context: Context,
  who: Principal,
  threadId: string,
  { key, traceId, traceparent, sourceRunId, messagesOf }: ThreadRerunRequest,
): Promise<Result<Started>> {
  return onceIfKeyed(context, who, key, ['thread', threadId, sourceRunId ?? null], async (given) => {
    const thread = await findThread(context, who, threadId);
    if (!thread.ok) return thread;
    const sourceId = sourceRunId ?? lastOfTurns(thread.value)?.runId;
    if (sourceId === undefined) return refused('RUN_NOT_REPLAYABLE', `Thread ${threadId} has had no turn yet.`);
    const inputOf = (head: number): Json => ({
      thread_id: threadId,
      source_run_id: sourceId,
      messages: messagesOf(thread.value, head),
    });
    return rerun(context, who, sourceId, { ...given, traceId, traceparent, threadId, inputOf });
  });
}
