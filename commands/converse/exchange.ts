import type { BusyPolicy } from '../../aggregates/definition/definition.ts';
import { type ClientInput, type InputMessage, isConversation, openingMessages } from '../../aggregates/input.ts';
import type { Json } from '../../aggregates/json.ts';
import { ownerOf, type Principal } from '../../aggregates/principal.ts';
import { ok, type Result } from '../../aggregates/refusal.ts';
import type { Answer } from '../../aggregates/run/commands.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { lacksOutcome } from '../../aggregates/thread/deferred.ts';
import type { Merge } from '../../aggregates/thread/merge.ts';
import type { Thread } from '../../aggregates/thread/state.ts';
import type { TraceContext } from '../../aggregates/trace-context.ts';
import type { Context } from '../context.ts';
import { startRun } from '../start-run.ts';

/** What a chat client sends each time, whatever it means by it. */
export type Exchange = TraceContext & {
  principal: Principal;
  agentCode: string;
  workflowVersion?: number;
  runId: string;
  threadId?: string;
  parentRunId?: string;
  messages: InputMessage[];
  /** The tool messages of its history, by call id. Only those that a front-end call is waiting for are taken. */
  toolResults: ReadonlyMap<string, Json>;
  answers: Answer[];
  client: ClientInput;
};

/** What the client is to be shown. */
export type Leg = {
  threadId: string;
  /** Absent when the thread is idle and the client only wants to see it. */
  run?: Run;
  /** The client is shown the run's events after this version. */
  afterVersion: number;
  /** Whether the client may hold some of those already, or lack what came before. */
  rejoins: boolean;
  /** Messages that the client sent and the thread has not taken. */
  untaken: InputMessage[];
  /** What to show once the run has ended, when new messages came with the answers. */
  followUp?: Result<Leg>;
  /** Answers that named no interrupt of the run. */
  skipped?: string[];
};

export type Scene = { exchange: Exchange; threadId: string; thread: Thread; merged: Merge; named?: Run };

/** A client knows a run that has no thread by the run's own id. */
export const threadIdOf = (run: Run): string => run.origin.threadId ?? run.id;

/** The user messages that a run was started for. */
export const sentIn = ({ id, input }: Run): InputMessage[] =>
  openingMessages(id, input).filter((message) => message.role === 'user');

/** Lets the client go on naming the run by the id that it has just used. */
export async function alias({ runs }: Context, { exchange, named }: Scene, run: Run): Promise<void> {
  if (named) return;
  const { runId, traceId } = exchange;
  await runs.send(runId, { type: 'AliasRun', runId, aliasOf: run.id, owner: ownerOf(run.principal), traceId });
}

export const rejoin = (
  { threadId }: Pick<Scene, 'threadId'>,
  run: Run | undefined,
  untaken: InputMessage[] = [],
): Leg => ({
  threadId,
  run,
  // Of a run that waits there is nothing to show again but its questions.
  afterVersion: run?.status === 'waiting_input' ? run.version : 0,
  rejoins: true,
  untaken,
});

export async function start(context: Context, scene: Scene, onBusy?: BusyPolicy): Promise<Result<Leg>> {
  const { exchange, threadId, merged } = scene;
  const { messages, ...request } = exchange;
  const started = await startRun(context, { ...request, threadId, onBusy, input: { messages } as Json });
  if (!started.ok) return started;
  const { run, created } = started.value;
  // While a run is queued, its thread gains messages that the client may not see.
  const rejoins = !created || merged.outdated || lacksOutcome(scene.thread, messages) || run.turn !== 'held';
  return ok({ threadId, run, afterVersion: 0, rejoins, untaken: [] });
}

/** A run in the thread's queue that was started for this very message. */
export async function queuedFor({ runs }: Context, { thread, merged }: Scene): Promise<Run | undefined> {
  const messageId = merged.fresh.at(-1)?.id;
  if (messageId === undefined) return undefined;
  const queued = await Promise.all(thread.queue.map(({ runId }) => runs.load(runId)));
  return queued.find(({ input }) => isConversation(input) && input.messages.at(-1)?.id === messageId);
}
