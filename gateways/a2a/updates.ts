import { hasEnded, type Run, stepAt } from '../../aggregates/run/state.ts';
import { voiceOf } from '../../aggregates/run/transcript.ts';
import { awaitRun } from '../../commands/find.ts';
import type { LiveChunk } from '../../projections/ports.ts';
import { runFeed } from '../../projections/run-feed.ts';
import type { Call } from './call.ts';
import { agentMessage, artifactsOf, idsOf, resultArtifact, stateOf, statusOf, taskOf } from './task-view.ts';
import type { WireUpdate } from './wire.ts';

/** It gives false if it was cut short. */
export type Updates = AsyncGenerator<WireUpdate, boolean>;

const statusUpdate = (run: Run, status = statusOf(run)): WireUpdate => ({ statusUpdate: { ...idsOf(run), status } });

/** The result while it is being written. Nobody knows which reply is the last, so each replaces the one before. */
class Draft {
  private reply = '';
  private text = '';

  add(run: Run, { path, attempt }: LiveChunk, text: string): WireUpdate {
    const reply = `${path}#${attempt}`;
    const append = reply === this.reply;
    this.reply = reply;
    this.text = append ? this.text + text : text;
    return { artifactUpdate: { ...idsOf(run), artifact: resultArtifact(text), append, lastChunk: false } };
  }

  /** Sends only what is missing, so that a client which joins all chunks does not get the text twice. */
  finish(run: Run): WireUpdate[] {
    const output = run.outcome?.output;
    const rest =
      this.text !== '' && typeof output === 'string' && output.startsWith(this.text)
        ? resultArtifact(output.slice(this.text.length))
        : undefined;
    return artifactsOf(run).map((whole) => ({
      artifactUpdate: { ...idsOf(run), artifact: rest ?? whole, append: rest !== undefined, lastChunk: true },
    }));
  }
}

/** The task as it stands, and then what happens to it until it ends or asks. */
export async function* updatesOf(
  { dependencies: { context, log, live }, signal, res }: Call,
  from: Run,
  historyLength?: number,
): Updates {
  yield { task: taskOf(from, historyLength) };
  const sources = { log, live, watcher: context.signals, liveBufferBytes: context.limits.liveBufferBytes };
  const draft = new Draft();
  let shown = stateOf(from);
  for await (const item of runFeed(sources, from.id, from.version, signal, () => res.destroy())) {
    const { run } = item;
    if (item.type === 'rest') {
      if (!hasEnded(from)) yield* draft.finish(run);
      yield statusUpdate(run);
      return true;
    }
    if (shown !== 'TASK_STATE_WORKING' && stateOf(run) === 'TASK_STATE_WORKING') {
      shown = stateOf(run);
      yield statusUpdate(run);
    }
    if (item.type !== 'live') continue;
    const { chunk } = item;
    if (chunk.kind === 'text' && voiceOf(run, stepAt(run, chunk.path)) === 'full') {
      yield draft.add(run, chunk, chunk.text);
    }
    if (chunk.kind === 'progress') {
      yield statusUpdate(run, { ...statusOf(run), message: agentMessage(run, context.ids.uuid(), chunk.text) });
    }
  }
  return false;
}

/** As `updatesOf`, except that a task which already waits is followed past its answer, whoever gives that. */
export async function* subscriptionTo(call: Call, from: Run): Updates {
  const updates = updatesOf(call, from);
  if (from.status !== 'waiting_input') return yield* updates;
  const first = await updates.next();
  if (!first.done) yield first.value;
  await awaitRun(call.dependencies.context, from.id, ({ version }) => version > from.version, { signal: call.signal });
  return call.signal.aborted ? false : yield* updates;
}
