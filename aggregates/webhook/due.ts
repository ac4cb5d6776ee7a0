import type { Run } from '../run/state.ts';
import type { Push } from './events.ts';
import { newsOf } from './news.ts';
import type { Webhooks } from './state.ts';

/** When the news is next to be pushed, if ever. One that is claimed stays due, for its worker may die. */
export function pushDueAt(push: Push, news: string | undefined, now: string): string | undefined {
  if (news === undefined) return undefined;
  return push.claim || push.news !== news ? now : push.retryAt;
}

/** When the webhooks are next owed a push or an erasure. Those of a run that works or waits are owed nothing. */
export function due({ registered, marker }: Webhooks, run: Run, now: string): string | undefined {
  if (marker?.purged === false) return now;
  if (run.erasedAt !== undefined) return registered.length > 0 ? now : undefined;
  const news = newsOf(run);
  return registered.flatMap(({ push }) => pushDueAt(push, news, now) ?? []).sort()[0];
}
