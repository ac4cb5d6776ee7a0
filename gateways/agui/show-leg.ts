import { type AGUIEvent, EventType } from '@ag-ui/core';
import { openingMessages } from '../../aggregates/input.ts';
import type { Json } from '../../aggregates/json.ts';
import type { Message } from '../../aggregates/message.ts';
import { ok } from '../../aggregates/refusal.ts';
import type { ModelCall } from '../../aggregates/run/events.ts';
import { hasEnded, type Run } from '../../aggregates/run/state.ts';
import { lineTo } from '../../aggregates/thread/state.ts';
import type { Context } from '../../commands/context.ts';
import { type Leg, sentIn } from '../../commands/converse/exchange.ts';
import { resolveRun, runNotFound } from '../../commands/find.ts';
import { awaitBlocker } from '../../commands/turn-wait.ts';
import { currentModelWait } from '../../projections/model-wait.ts';
import { runFeed } from '../../projections/run-feed.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { endingOf, type Names } from './ending.ts';
import type { EventStream } from './event-stream.ts';
import { sourcesOf, stageOn } from './follow-child.ts';
import { type Held, snapshotsOf, toAgui } from './messages.ts';
import { SubAgents } from './sub-agents.ts';
import { modelWaitActivity, Translator } from './translator.ts';

async function historyOf({ threads }: Context, run: Run): Promise<Message[]> {
  const { threadId } = run.origin;
  if (threadId === undefined) return openingMessages(run.id, run.input);
  const thread = await threads.load(threadId);
  return lineTo(thread, run.turn === 'aside' ? thread.head : run.head).map(({ message }) => message);
}

async function showIdleThread({ threads }: Context, threadId: string, held: Held): Promise<AGUIEvent[]> {
  const thread = await threads.load(threadId);
  const messages = lineTo(thread, thread.head).flatMap(({ message }) => toAgui(message));
  const { sharedState: snapshot } = thread;
  const state: AGUIEvent[] = snapshot === undefined ? [] : [{ type: EventType.STATE_SNAPSHOT, snapshot }];
  return [...state, ...snapshotsOf(messages, held)];
}

/** Streams what a leg has to show, and gives the event that ends the stream: none if it was cut short. */
export async function showLeg(
  dependencies: Dependencies,
  stream: EventStream,
  names: Names,
  leg: Leg,
  held: Held,
  earlierCalls: readonly ModelCall[] = [],
): Promise<AGUIEvent | undefined> {
  const { context } = dependencies;
  if (!leg.run) {
    await stream.send(await showIdleThread(context, leg.threadId, held));
    return endingOf(names, undefined, earlierCalls);
  }
  const untaken = openingMessages(names.runId, { messages: leg.untaken } as Json);
  const translator = new Translator({
    held,
    untaken,
    rejoins: leg.rejoins,
    historyOf: (run) => historyOf(context, run),
  });
  const sources = sourcesOf(dependencies);
  const subAgents = new SubAgents(stageOn(dependencies, stream, translator.modelCalls));
  for await (const item of runFeed(sources, leg.run.id, leg.afterVersion, stream.signal, () => stream.drop())) {
    await subAgents.before(item);
    await stream.send(await translator.translate(item));
    await subAgents.after(item);
    if (item.type !== 'rest') continue;
    const calls = [...earlierCalls, ...translator.modelCalls];
    if (!leg.followUp || !hasEnded(item.run)) return endingOf(names, item.run, calls);
    const next = leg.followUp;
    if (!next.ok) return { type: EventType.RUN_ERROR, code: next.refusal.code, message: next.refusal.message };
    // The client holds the new message ahead of the reply that it has just been sent, so it needs the true order.
    return showInTurn(dependencies, stream, names, { ...next.value, rejoins: true }, held, calls);
  }
  if (stream.signal.aborted || (await resolveRun(context, leg.run.id))) return undefined;
  return { type: EventType.RUN_ERROR, ...runNotFound(names.runId).refusal };
}

/** As `awaitBlocker`. Meanwhile the person is told if the turn ahead of theirs waits for its model. */
async function awaitTurn({ context }: Dependencies, stream: EventStream, run: Run): Promise<Run | undefined> {
  let isTold = false;
  const blocker = await awaitBlocker(context, run, stream.signal, async (holder) => {
    const wait = currentModelWait(holder);
    isTold ||= wait !== undefined;
    if (wait) await stream.send([modelWaitActivity(run, { waiting: true, ...wait })]);
  });
  if (isTold) await stream.send([modelWaitActivity(run, { waiting: false })]);
  return blocker;
}

/** As `showLeg`, except that a run which is queued behind a question shows that question. It stays in the queue. */
export const showInTurn: typeof showLeg = async (dependencies, stream, names, leg, ...rest) => {
  const { run, threadId } = leg;
  const blocker = run?.turn === 'awaited' ? await awaitTurn(dependencies, stream, run) : undefined;
  if (!run || !blocker) return showLeg(dependencies, stream, names, leg, ...rest);
  const untaken = [...sentIn(run), ...leg.untaken];
  const question = { threadId, run: blocker, afterVersion: blocker.version, rejoins: true, untaken, followUp: ok(leg) };
  return showLeg(dependencies, stream, names, question, ...rest);
};
