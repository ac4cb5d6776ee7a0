import { isAtRest, type Run } from '../../aggregates/run/state.ts';
import { awaitRun } from '../../commands/find.ts';
import { type FeedItem, runFeed } from '../../projections/run-feed.ts';
import type { McpDependencies } from './dependencies.ts';

function newsIn(item: FeedItem): string | undefined {
  if (item.type === 'live') return item.chunk.kind === 'progress' ? item.chunk.text : undefined;
  if (item.type !== 'event' || item.event.type !== 'StepStarted') return undefined;
  const step = item.run.steps.get(item.event.path);
  return step?.kind === 'model' ? 'Asking the model' : `Started ${step?.name}`;
}

/** Gives the run once it has ended or waits for a person, or as it stands when the signal aborts. */
export async function follow(
  { context, log, live }: McpDependencies,
  { id }: Run,
  afterVersion: number,
  signal: AbortSignal,
  report?: (news: string) => Promise<void>,
): Promise<Run> {
  if (report) {
    const sources = { log, live, watcher: context.signals, liveBufferBytes: context.limits.liveBufferBytes };
    for await (const item of runFeed(sources, id, afterVersion, signal, () => {})) {
      const news = newsIn(item);
      if (news !== undefined) await report(news);
    }
  }
  return awaitRun(context, id, isAtRest, { signal });
}
