import { digest } from '../../aggregates/digest.ts';
import { isOwner, maySee, ownerOf } from '../../aggregates/principal.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import { runIdInWaitId } from '../../aggregates/run/derived-ids.ts';
import { idTaken } from '../../aggregates/run/lifecycle.ts';
import { hasWait } from '../../aggregates/run/named-answers.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { threadTaken } from '../../aggregates/thread/machine.ts';
import { merge } from '../../aggregates/thread/merge.ts';
import { findAgent, outlivesAgent } from '../agents/find.ts';
import type { Context } from '../context.ts';
import { findThread, holderOf, isErased, resolveRun, runNamed } from '../find.ts';
import { endsWithQuestionOf } from '../question.ts';
import { ask } from './ask.ts';
import { type Exchange, type Leg, rejoin, type Scene, start, threadIdOf } from './exchange.ts';
import { frontendWaitsAnswered, resume } from './resume.ts';

/** An interrupt's id names its run. A declared name is looked for in the run that the client names, or its thread's. */
async function* runsMeant({ threads }: Context, { answers, runId, threadId }: Exchange): AsyncGenerator<string> {
  if (answers.length === 0) return;
  yield* new Set([...answers.map(({ waitId }) => runIdInWaitId(waitId)), runId]);
  const thread = threadId === undefined ? undefined : await threads.load(threadId);
  const latest = thread?.holder ?? thread?.entries.last()?.runId;
  if (latest !== undefined) yield latest;
}

async function runAnswered(context: Context, exchange: Exchange): Promise<Run | undefined> {
  const { answers, principal, threadId } = exchange;
  for await (const id of runsMeant(context, exchange)) {
    const run = await resolveRun(context, id);
    const fits = run && maySee(principal, run.principal) && (threadId ?? threadIdOf(run)) === threadIdOf(run);
    if (fits && answers.some(({ waitId }) => hasWait(run, waitId))) return run;
  }
  return undefined;
}

/** A run goes on when its stored agent is deactivated, so its client must still be able to answer it and attach. */
async function comesBack(context: Context, exchange: Exchange): Promise<boolean> {
  const { principal, agentCode, runId, threadId = '' } = exchange;
  const thread = await findThread(context, principal, threadId);
  const holder = thread.ok ? await holderOf(context, thread.value) : undefined;
  const runs = [holder, await runAnswered(context, exchange), await resolveRun(context, runId)];
  return runs.some((run) => outlivesAgent(principal, agentCode, run));
}

async function interpret(context: Context, exchange: Exchange): Promise<Result<Leg>> {
  const { principal, answers } = exchange;
  const agent = await findAgent(context, principal, exchange.agentCode, exchange.workflowVersion);
  if (!agent.ok && !(await comesBack(context, exchange))) return agent;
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
