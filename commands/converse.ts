import type { BusyPolicy } from '../aggregates/definition/definition.ts';
import { digest } from '../aggregates/digest.ts';
import { type ClientInput, type InputMessage, isConversation, openingMessages } from '../aggregates/input.ts';
import { isJsonObject, type Json } from '../aggregates/json.ts';
import { isOwner, maySee, ownerOf, type Principal } from '../aggregates/principal.ts';
import { invalid, ok, type Refused, type Result, refused } from '../aggregates/refusal.ts';
import type { Answer } from '../aggregates/run/commands.ts';
import { runIdInWaitId } from '../aggregates/run/derived-ids.ts';
import { idTaken } from '../aggregates/run/lifecycle.ts';
import { needsPerson, openWaitsOf, type Run, stepAt, type Wait, waitOf } from '../aggregates/run/state.ts';
import { threadTaken } from '../aggregates/thread/machine.ts';
import { type Merge, merge } from '../aggregates/thread/merge.ts';
import { entryAt, type Thread } from '../aggregates/thread/state.ts';
import type { Context } from './context.ts';
import { holderOf, isErased, resolveRun, runNamed } from './find.ts';
import { endsWithQuestionOf, retriesFailure } from './question.ts';
import { resumeRun } from './resume-run.ts';
import { emptyQuestion, findAgent, startRun } from './start-run.ts';
import { replaceRun } from './turns.ts';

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
  /** What to show once the run has ended, when new messages came with the answers. */
  followUp?: Result<Leg>;
  /** Answers that named no interrupt of the run. */
  skipped?: string[];
};

type Scene = { exchange: Exchange; threadId: string; thread: Thread; merged: Merge; named?: Run };

/** A client knows a run that has no thread by the run's own id. */
export const threadIdOf = (run: Run): string => run.origin.threadId ?? run.id;

/** The user messages that a run was started for. */
export const sentIn = ({ id, input }: Run): InputMessage[] =>
  openingMessages(id, input).filter((message) => message.role === 'user');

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

async function start(context: Context, scene: Scene, onBusy?: BusyPolicy): Promise<Result<Leg>> {
  const { exchange, threadId, merged } = scene;
  const { messages, ...request } = exchange;
  const started = await startRun(context, { ...request, threadId, onBusy, input: { messages } as Json });
  if (!started.ok) return started;
  const { run, created } = started.value;
  // While a run is queued, its thread gains messages that the client may not see.
  const rejoins = !created || merged.outdated || run.turn !== 'held';
  return ok({ threadId, run, afterVersion: 0, rejoins, untaken: [] });
}

/** The request for the new messages that came with answers. Its state would be out of date by the time it has the turn. */
const withoutAnswers = ({ exchange, ...scene }: Scene, runId: string): Scene => ({
  ...scene,
  exchange: { ...exchange, runId, parentRunId: undefined, client: { ...exchange.client, state: undefined } },
});

/** Queues new messages behind the run that was answered, at once, so that a dropped connection does not lose them. */
async function followUp(context: Context, scene: Scene, run: Run, fresh: InputMessage[]): Promise<Leg['followUp']> {
  const { exchange, thread, named } = scene;
  const question = exchange.messages.findLast(({ role }) => role === 'user');
  const runId = named ? digest(['follow-up', exchange.runId, question]) : exchange.runId;
  const recorded = entryAt(thread, thread.sequencesById.get(question?.id ?? '')?.at(-1) ?? 0);
  const takenBy = fresh.length === 0 && recorded && recorded.sequence > run.head ? recorded.runId : undefined;
  const earlier = (await queuedFor(context, scene)) ?? (await resolveRun(context, takenBy ?? runId));
  if (earlier) return ok(rejoin(scene, earlier));
  if (fresh.length === 0 || openWaitsOf(run).some(needsPerson)) return undefined;
  return start(context, withoutAnswers(scene, runId), 'queue');
}

/** Whether a call has ended that the client knows no result of, as when someone else gave an answer. */
const missedResults = (run: Run, { messages, toolResults }: Exchange): boolean =>
  messages.some(({ role }) => role === 'assistant') &&
  run.steps.some(({ call, endedAt }) => call !== undefined && endedAt !== undefined && !toolResults.has(call.id));

/** Skipped answers shift the places of the others, and a refusal must name the place that the client used. */
function asSent(failure: Refused, taken: Answer[], sent: Answer[]): Refused {
  const placed = (place: string): string => `resume.${sent.indexOf(taken[Number(place)] as Answer)}`;
  const fields = failure.refusal.fields?.map(({ field, reason }) => ({
    field: field.replace(/^resume\.(\d+)/, (_all, place) => placed(place)),
    reason,
  }));
  return fields ? invalid(...fields) : failure;
}

async function resume(context: Context, scene: Scene, run: Run): Promise<Result<Leg>> {
  const { exchange, threadId, thread, named, merged } = scene;
  const known = exchange.answers.filter(({ waitId }) => run.waits.has(waitId));
  const knownIds = new Set(known.map(({ waitId }) => waitId));
  const results = frontendWaitsAnswered(run, exchange);
  // A client cannot run until it has covered an interrupt. Giving up one that was answered elsewhere only catches up.
  const catchesUp = ({ waitId, resolution }: Answer): boolean =>
    resolution === 'cancelled' && !run.openWaits.has(waitId);
  const answers = [
    ...known.filter((answer) => !catchesUp(answer)),
    ...results
      .filter(({ wait }) => !wait.end && !knownIds.has(wait.id))
      .map(({ wait, payload }): Answer => ({ waitId: wait.id, resolution: 'resolved', payload })),
  ];
  // A question that was only renamed must not be asked a second time.
  const renamed = merged.fresh.length === 1 && endsWithQuestionOf(run, thread, exchange.messages);
  const fresh = renamed || run.origin.threadId === undefined ? [] : merged.fresh;
  if (fresh.at(-1)?.content.length === 0) return emptyQuestion;
  const saysYes = answers.some(
    ({ waitId, payload }) => run.openWaits.has(waitId) && isJsonObject(payload) && payload.approved === true,
  );
  if (saysYes && fresh.length > 0 && merged.placement.branchFrom !== null) {
    const why = 'This history branches off before the call that it approves, which would then run unseen.';
    return refused('MESSAGE_CONFLICT', `${why} Send the interrupt as cancelled, or approve it without the edit.`);
  }
  if (named && named.id !== run.id) {
    // The id is that of the follow-up which this client began earlier, or else it is another run's.
    const waitsBehind = thread.queue.some(({ runId }) => runId === named.id);
    if (waitsBehind && fresh.length > 0 && (await queuedFor(context, scene))?.id !== named.id)
      return idTaken(exchange.runId);
    if (!waitsBehind) {
      const answersAnew = answers.some(({ waitId }) => run.openWaits.has(waitId));
      return answersAnew ? idTaken(exchange.runId) : start(context, withoutAnswers(scene, exchange.runId));
    }
  }

  const resumed =
    answers.length > 0
      ? await resumeRun(context, exchange.principal, run.id, answers, exchange.client.state)
      : ok({ run, answered: [] });
  if (!resumed.ok) return asSent(resumed, answers, exchange.answers);
  const { run: after, answered } = resumed.value;
  const waitIds = answered.length > 0 ? answered : [...knownIds, ...results.map(({ wait }) => wait.id)];
  const next = await followUp(context, scene, after, fresh);
  if (!next?.ok || next.value.run?.id !== exchange.runId) await alias(context, scene, run);
  return ok({
    threadId,
    run: after,
    afterVersion: Math.min(...waitIds.map((id) => waitOf(after, id).end?.version ?? after.version)),
    rejoins: answered.length === 0 || missedResults(run, exchange),
    untaken: fresh,
    followUp: next,
    skipped: exchange.answers.map(({ waitId }) => waitId).filter((waitId) => !knownIds.has(waitId)),
  });
}

/** A run in the thread's queue that was started for this very message. */
async function queuedFor({ runs }: Context, { thread, merged }: Scene): Promise<Run | undefined> {
  const messageId = merged.fresh.at(-1)?.id;
  if (messageId === undefined) return undefined;
  const queued = await Promise.all(thread.queue.map(({ runId }) => runs.load(runId)));
  return queued.find(({ input }) => isConversation(input) && input.messages.at(-1)?.id === messageId);
}

/** All that is under way: the run that has the turn, and then those that are queued. */
async function watchThread(context: Context, scene: Scene, holder: Run): Promise<Leg> {
  if (holder.status !== 'waiting_input') await alias(context, scene, holder);
  const queued = await Promise.all(scene.thread.queue.map(({ runId }) => context.runs.load(runId)));
  const legOf = (run: Run, [next, ...rest]: Run[]): Leg =>
    next
      ? { ...rejoin(scene, run, [next, ...rest].flatMap(sentIn)), followUp: ok(legOf(next, rest)) }
      : rejoin(scene, run);
  return legOf(holder, queued);
}

async function ask(context: Context, scene: Scene, holder: Run | undefined): Promise<Result<Leg>> {
  const { exchange, thread, merged } = scene;
  const branches = merged.placement.branchFrom !== null;
  if (holder && merged.fresh.length === 0 && !(merged.asks && branches))
    return ok(await watchThread(context, scene, holder));
  if (!holder && (await retriesFailure(context, thread, exchange.messages, merged))) {
    const leg = await start(context, scene);
    return leg.ok ? ok({ ...leg.value, rejoins: true }) : leg;
  }
  if (!merged.asks) {
    return thread.status === 'new'
      ? invalid({ field: 'messages', reason: 'must hold a user message to open a thread' })
      : ok(rejoin(scene, undefined));
  }
  const waiting = holder?.status === 'waiting_input' ? holder : undefined;
  const queues = context.catalog.find(exchange.agentCode)?.definition.onBusy === 'queue';
  // The person has taken back what the run asks about, or was told that it had finished and never ran its tools.
  const movesOn =
    waiting && ((queues && branches) || openWaitsOf(waiting).every(({ reason }) => reason === 'frontend_tool'));
  if (waiting && queues && !movesOn) return ok(rejoin(scene, waiting, merged.fresh));
  const queued = await queuedFor(context, scene);
  if (queued) await alias(context, scene, queued);
  const leg = queued ? ok(rejoin(scene, queued)) : await start(context, scene, movesOn ? 'queue' : undefined);
  if (leg.ok && movesOn) await replaceRun(context, waiting.id);
  return leg;
}

async function runAnswered(context: Context, { answers, principal, threadId }: Exchange): Promise<Run | undefined> {
  for (const id of new Set(answers.map(({ waitId }) => runIdInWaitId(waitId)))) {
    const run = await resolveRun(context, id);
    const fits = run && maySee(principal, run.principal) && (threadId ?? threadIdOf(run)) === threadIdOf(run);
    if (fits && answers.some(({ waitId }) => run.waits.has(waitId))) return run;
  }
  return undefined;
}

async function interpret(context: Context, exchange: Exchange): Promise<Result<Leg>> {
  const { principal, answers } = exchange;
  const agent = findAgent(context, principal, exchange.agentCode);
  if (!agent.ok) return agent;
  const answered = await runAnswered(context, exchange);
  if (answers[0] && !answered) {
    return refused('INTERRUPT_NOT_FOUND', `resume.0.interruptId: this thread has no interrupt ${answers[0].waitId}.`);
  }
  const named = await runNamed(context, exchange.runId);
  if (named && (!maySee(principal, named.principal) || (await isErased(context, named))))
    return idTaken(exchange.runId);

  // Derived, so that two copies of a request that names no thread agree on one.
  const about = answered ?? named;
  const threadId =
    exchange.threadId ?? (about ? threadIdOf(about) : digest(['thread', ownerOf(principal), exchange.runId]));
  const thread = await context.threads.load(threadId);
  const isForeign = thread.status !== 'new' && !(answered || isOwner(principal, thread.owner));
  if (isForeign || thread.remains) return threadTaken(threadId);
  const merged = merge(thread, exchange.messages);
  if (!merged.ok) return merged;
  const scene: Scene = { exchange, threadId, thread, merged: merged.value, named };
  if (answered) return resume(context, scene, answered);

  if (named && threadIdOf(named) !== threadId) return idTaken(exchange.runId);
  const current = named ?? (await holderOf(context, thread));
  const results = current ? frontendWaitsAnswered(current, exchange) : [];
  const repeats = named !== undefined && scene.merged.fresh.length === 0;
  if (current && results.some(({ wait }) => repeats || !wait.end)) return resume(context, scene, current);
  if (!named) return ask(context, scene, current);
  if (named.id === exchange.runId && exchange.messages.length > 0) return start(context, scene);
  const isNewInput = scene.merged.asks && !endsWithQuestionOf(named, thread, exchange.messages);
  return isNewInput ? idTaken(exchange.runId) : ok(rejoin(scene, named));
}

/** The last exchange under way on each thread. */
const underWay = new WeakMap<Context, Map<string, Promise<unknown>>>();

/**
 * Works out whether a client starts a run, answers one, or comes back to one, and does that. Exchanges on one thread
 * take turns, so that a message that is sent twice at once is answered once.
 */
export function converse(context: Context, exchange: Exchange): Promise<Result<Leg>> {
  const byThread = underWay.get(context) ?? new Map<string, Promise<unknown>>();
  underWay.set(context, byThread);
  const key = exchange.threadId ?? exchange.runId;
  const proceed = (): Promise<Result<Leg>> => interpret(context, exchange);
  const leg: Promise<Result<Leg>> = (byThread.get(key)?.then(proceed, proceed) ?? proceed()).finally(() => {
    if (byThread.get(key) === leg) byThread.delete(key);
  });
  byThread.set(key, leg);
  return leg;
}
