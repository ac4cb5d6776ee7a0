import { digest } from '../aggregates/digest.ts';
import { type ClientInput, type InputMessage, isConversation } from '../aggregates/input.ts';
import type { Json } from '../aggregates/json.ts';
import { isOwner, maySee, ownerOf, type Principal } from '../aggregates/principal.ts';
import { invalid, ok, type Result, refused } from '../aggregates/refusal.ts';
import type { Answer } from '../aggregates/run/commands.ts';
import { runIdInWaitId } from '../aggregates/run/derived-ids.ts';
import { idTaken } from '../aggregates/run/lifecycle.ts';
import { openWaitsOf, type Run, stepAt, type Wait, waitOf } from '../aggregates/run/state.ts';
import { threadTaken } from '../aggregates/thread/machine.ts';
import { type Merge, merge } from '../aggregates/thread/merge.ts';
import type { Thread } from '../aggregates/thread/state.ts';
import type { Context } from './context.ts';
import { holderOf, resolveRun } from './find.ts';
import { resumeRun } from './resume-run.ts';
import { findAgent, startRun } from './start-run.ts';

/** What a chat client sends each time, whatever it means by it. */
export type Exchange = {
  principal: Principal;
  agentCode: string;
  runId: string;
  threadId?: string;
  parentRunId?: string;
  traceId: string;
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
  /** What to send once the run has ended, when new messages came with the answers. */
  followUp?: Exchange;
  /** Answers that named no interrupt of the run. */
  skipped?: string[];
};

type Scene = { exchange: Exchange; threadId: string; thread: Thread; merged: Merge; named?: Run };

const frontendWaitsAnswered = (run: Run, { toolResults }: Exchange): { wait: Wait; payload: Json }[] =>
  [...run.waits.values()].flatMap((wait) => {
    const payload =
      wait.reason === 'frontend_tool' ? toolResults.get(stepAt(run, wait.path).call?.id ?? '') : undefined;
    return payload === undefined ? [] : [{ wait, payload }];
  });

/** Lets the client go on naming the run by the id that it has just used. */
async function alias({ runs }: Context, { exchange, named }: Scene, run: Run): Promise<void> {
  if (named) return;
  const { runId, traceId } = exchange;
  await runs.send(runId, { type: 'AliasRun', runId, aliasOf: run.id, owner: ownerOf(run.principal), traceId });
}

const rejoin = ({ threadId }: Scene, run: Run | undefined, untaken: InputMessage[] = []): Leg => ({
  threadId,
  run,
  // Of a run that waits there is nothing to show again but its questions.
  afterVersion: run?.status === 'waiting_input' ? run.version : 0,
  rejoins: true,
  untaken,
});

async function start(context: Context, { exchange, threadId }: Scene, onBusy?: 'replace'): Promise<Result<Leg>> {
  const { messages, ...request } = exchange;
  const started = await startRun(context, { ...request, threadId, onBusy, input: { messages } as Json });
  if (!started.ok) return started;
  return ok({ threadId, run: started.value.run, afterVersion: 0, rejoins: !started.value.created, untaken: [] });
}

async function resume(context: Context, scene: Scene, run: Run): Promise<Result<Leg>> {
  const { exchange, threadId, named, merged } = scene;
  const known = exchange.answers.filter(({ waitId }) => run.waits.has(waitId));
  const results = frontendWaitsAnswered(run, exchange);
  const fresh = results.filter(({ wait }) => !wait.end && !known.some(({ waitId }) => waitId === wait.id));
  const answers = [
    ...known,
    ...fresh.map(({ wait, payload }): Answer => ({ waitId: wait.id, resolution: 'resolved', payload })),
  ];
  if (named && named.id !== run.id) {
    // The id is that of the follow-up which this same request began earlier, or else it is another run's.
    return answers.some(({ waitId }) => run.openWaits.has(waitId)) ? idTaken(exchange.runId) : start(context, scene);
  }

  const resumed =
    answers.length > 0
      ? await resumeRun(context, exchange.principal, run.id, answers, exchange.client.state)
      : ok({ run, answered: [] });
  if (!resumed.ok) return resumed;
  const { run: after, answered } = resumed.value;
  const waitIds =
    answered.length > 0 ? answered : [...known.map(({ waitId }) => waitId), ...results.map(({ wait }) => wait.id)];
  const afterVersion = Math.min(...waitIds.map((id) => waitOf(after, id).end?.version ?? after.version));

  const runId = named ? digest(['follow-up', exchange.runId, merged.fresh.at(-1)]) : exchange.runId;
  // The state that the client sent is out of date by the time the follow-up starts.
  const next = {
    ...exchange,
    threadId,
    runId,
    parentRunId: undefined,
    client: { ...exchange.client, state: undefined },
  };
  const followUp = merged.fresh.length > 0 ? { ...next, answers: [], toolResults: new Map() } : undefined;
  if (!followUp) await alias(context, scene, run);
  const skipped = exchange.answers.filter((answer) => !known.includes(answer)).map(({ waitId }) => waitId);
  return ok({
    threadId,
    run: after,
    afterVersion,
    rejoins: answered.length === 0,
    untaken: merged.fresh,
    followUp,
    skipped,
  });
}

/** A run in the thread's queue that was started for this very message. */
async function queuedFor({ runs }: Context, { thread, merged }: Scene): Promise<Run | undefined> {
  const messageId = merged.fresh.at(-1)?.id;
  if (messageId === undefined) return undefined;
  const queued = await Promise.all(thread.queue.map(({ runId }) => runs.load(runId)));
  return queued.find(({ input }) => isConversation(input) && input.messages.at(-1)?.id === messageId);
}

async function ask(context: Context, scene: Scene, holder: Run | undefined): Promise<Result<Leg>> {
  const { exchange, thread, merged } = scene;
  const addsNothing = merged.fresh.length === 0 && (!merged.asks || merged.placement.branchFrom === null);
  if (holder && addsNothing) {
    if (holder.status !== 'waiting_input') await alias(context, scene, holder);
    return ok(rejoin(scene, holder));
  }
  if (!merged.asks) {
    return thread.status === 'new'
      ? invalid({ field: 'messages', reason: 'must hold a user message to open a thread' })
      : ok(rejoin(scene, undefined));
  }
  if (holder?.status === 'waiting_input') {
    // The client was told that this run had finished, and has moved on without running its tools.
    if (openWaitsOf(holder).every(({ reason }) => reason === 'frontend_tool')) return start(context, scene, 'replace');
    const policy = context.catalog.find(exchange.agentCode)?.definition.onBusy;
    if (policy === 'queue') return ok(rejoin(scene, holder, merged.fresh));
  }
  const queued = await queuedFor(context, scene);
  if (!queued) return start(context, scene);
  await alias(context, scene, queued);
  return ok(rejoin(scene, queued));
}

async function runAnswered(context: Context, { answers, principal, threadId }: Exchange): Promise<Run | undefined> {
  for (const id of new Set(answers.map(({ waitId }) => runIdInWaitId(waitId)))) {
    const run = await resolveRun(context, id);
    const fits =
      run && maySee(principal, run.principal) && (threadId === undefined || threadId === run.origin.threadId);
    if (fits && answers.some(({ waitId }) => run.waits.has(waitId))) return run;
  }
  return undefined;
}

/** Works out whether a client starts a run, answers one, or comes back to one, and does that. */
export async function converse(context: Context, exchange: Exchange): Promise<Result<Leg>> {
  const { principal, answers } = exchange;
  const agent = findAgent(context, principal, exchange.agentCode);
  if (!agent.ok) return agent;
  const answered = await runAnswered(context, exchange);
  if (answers[0] && !answered) {
    return refused('INTERRUPT_NOT_FOUND', `resume.0.interruptId: this thread has no interrupt ${answers[0].waitId}.`);
  }
  const named = await resolveRun(context, exchange.runId);
  if (named && !maySee(principal, named.principal)) return idTaken(exchange.runId);

  // Derived, so that two copies of a request that names no thread agree on one.
  const threadId =
    exchange.threadId ?? (answered ?? named)?.origin.threadId ?? digest(['thread', ownerOf(principal), exchange.runId]);
  const thread = await context.threads.load(threadId);
  if (thread.status !== 'new' && !(answered || isOwner(principal, thread.owner))) return threadTaken(threadId);
  const merged = merge(thread, exchange.messages);
  if (!merged.ok) return merged;
  const scene: Scene = { exchange, threadId, thread, merged: merged.value, named };
  if (answered) return resume(context, scene, answered);

  const isAlias = named !== undefined && named.id !== exchange.runId;
  if (isAlias && named.origin.threadId !== threadId) return idTaken(exchange.runId);
  const current = named ?? (await holderOf(context, thread));
  const results = current ? frontendWaitsAnswered(current, exchange) : [];
  if (current && results.some(({ wait }) => isAlias || !wait.end)) return resume(context, scene, current);
  if (!isAlias) return named ? start(context, scene) : ask(context, scene, current);
  const isNewInput = scene.merged.fresh.length > 0 && (await queuedFor(context, scene))?.id !== named.id;
  return isNewInput ? idTaken(exchange.runId) : ok(rejoin(scene, named));
}
