import { streamName } from '../../aggregates/identifiers.ts';
import type { ModelCall } from '../../aggregates/run/events.ts';
import { hasEnded, type Run } from '../../aggregates/run/state.ts';
import { type FeedSources, runFeed } from '../../projections/run-feed.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { ChildEvents } from './child-events.ts';
import type { EventStream } from './event-stream.ts';
import { type Stage, SubAgents, type Unfollow } from './sub-agents.ts';
import { Translator } from './translator.ts';

export const sourcesOf = ({ context, log, live }: Dependencies): FeedSources => ({
  log,
  live,
  watcher: context.signals,
  liveBufferBytes: context.limits.liveBufferBytes,
});

/** Shows a child within its parent's stream. A question does not end this, since the answer comes through the parent. */
function follow(
  dependencies: Dependencies,
  stream: EventStream,
  calls: ModelCall[],
  runId: string,
  since: string,
): Unfollow {
  const own = new ChildEvents(runId);
  const subAgents = new SubAgents(stageOn(dependencies, stream, calls), runId, own.callIdOf);
  const held = { messageIds: new Set<string>(), resultCallIds: new Set<string>(), instructions: [] };
  const translator = new Translator({ held, untaken: [], rejoins: false, historyOf: async () => [] });
  const enough = new AbortController();
  let shown: Run | undefined;
  let lastVersion = Number.POSITIVE_INFINITY;

  async function show(): Promise<void> {
    const afterVersion =
      since === ''
        ? 0
        : (await dependencies.log.read(streamName('run', runId), 0)).findLastIndex(({ event }) => event.at <= since) +
          1;
    const signal = AbortSignal.any([stream.signal, enough.signal]);
    for await (const item of runFeed(
      sourcesOf(dependencies),
      runId,
      afterVersion,
      signal,
      () => stream.drop(),
      hasEnded,
    )) {
      await subAgents.before(item);
      await stream.send(own.tag(await translator.translate(item)));
      await subAgents.after(item, since);
      shown = item.run;
      if (shown.version >= lastVersion) return;
    }
  }

  const showing = show().catch((err: unknown) => {
    if (!stream.signal.aborted)
      dependencies.logger.error({ err, runId, traceId: shown?.origin.traceId }, 'A sub-agent could not be shown.');
  });
  return async () => {
    lastVersion = (await dependencies.context.runs.load(runId)).version;
    if (shown && shown.version >= lastVersion) enough.abort();
    await showing;
    for (const call of translator.modelCalls) calls.push(call);
    if (shown) await subAgents.suspend(shown);
    await stream.send(own.close());
  };
}

/** `calls` gathers the model calls of the children, which the protocol counts as the run's own. */
export const stageOn = (dependencies: Dependencies, stream: EventStream, calls: ModelCall[]): Stage => ({
  send: (events) => stream.send(events),
  follow: (runId, since) => follow(dependencies, stream, calls, runId, since),
});
