import { LRUCache } from 'lru-cache';
import type { Clock } from '../../../commands/ports.ts';
import type { Quota } from '../../../gateways/models/quotas.ts';
import { MINUTE_MS, MinuteWindow } from './minute-window.ts';

/** `key` is the same each time that one call asks. */
type Asker = { key: string; tokens: number; isConversation: boolean };
export type Admission = { waitMs: number } | { waitMs?: undefined; used?(tokens: number): void };

/** A shorter wait is spent in memory. A longer one is recorded, and frees the worker. */
export const SHORT_WAIT_MS = 2000;
/** Batch work is spread over the minute, so that room for a conversation is never far off. This much may go at once. */
const BATCH_BURST_MS = 6000;
/** Calls that were held back return one by one, also to a provider with no quota. */
const MIN_SPACING_MS = 20;
const USUAL_RETRY_AFTER_MS = 1000;
const MAX_HOLD_MS = MINUTE_MS;
const MAX_REMEMBERED_TURNS = 100_000;

/** `endMs` is the turn that the next to join would get. `busyUntilMs` is how far calls have really been made. */
type Line = { endMs: number; busyUntilMs: number; burstMs: number };

/**
 * Decides when calls go to one provider. Nobody is queued here: a call that must wait is told when its turn is, and
 * asks again then, so thousands can wait in the log. It counts the calls of this process.
 */
export class ProviderGate {
  private readonly window: MinuteWindow | undefined;
  private readonly conversations: Line = { endMs: -Infinity, busyUntilMs: -Infinity, burstMs: 0 };
  private readonly batch: Line = { endMs: -Infinity, busyUntilMs: -Infinity, burstMs: BATCH_BURST_MS };
  private readonly givenTurns = new LRUCache<string, true>({ maxSize: MAX_REMEMBERED_TURNS, sizeCalculation: () => 1 });
  private batchHeldUntilMs = -Infinity;

  constructor(
    private readonly clock: Pick<Clock, 'monotonicMs'>,
    readonly quota: Quota | undefined,
  ) {
    this.window = quota && new MinuteWindow(quota);
  }

  /** If so, any call may go without asking. */
  get isOpen(): boolean {
    return !this.quota && Math.max(this.batchHeldUntilMs, this.batch.endMs) <= this.clock.monotonicMs();
  }

  ask({ key, tokens, isConversation }: Asker): Admission {
    const nowMs = this.clock.monotonicMs();
    const line = isConversation ? this.conversations : this.batch;
    const { requests = Infinity, tokens: allowed = Infinity } = this.quota ?? {};
    const shareMs = MINUTE_MS * Math.min(Math.max(1 / requests, tokens / allowed), 1);
    const aheadMs = isConversation ? nowMs : Math.max(this.batchHeldUntilMs, this.conversations.endMs);
    const roomAtMs = Math.max(this.window?.roomAtMs(nowMs, tokens) ?? nowMs, aheadMs);
    // Those who were given the turns have not come for them: they were cancelled, or another process took them.
    if (roomAtMs <= nowMs && line.busyUntilMs + SHORT_WAIT_MS < nowMs) line.endMs = Math.min(line.endMs, nowMs);
    const hasTurn = this.givenTurns.delete(key);
    const turnMs = Math.max(roomAtMs, line.endMs - line.burstMs);

    if ((hasTurn ? roomAtMs : turnMs) <= nowMs) {
      line.busyUntilMs = Math.max(line.busyUntilMs, nowMs) + shareMs;
      if (!hasTurn && !isConversation) line.endMs = Math.max(line.endMs, nowMs) + shareMs;
      return { used: this.window?.add(nowMs, tokens) };
    }
    this.givenTurns.set(key, true);
    line.busyUntilMs = Math.max(line.busyUntilMs, roomAtMs);
    // A burst puts turns ahead of the window by this much. After a longer hold all would return at once, so they line up again.
    if (hasTurn && roomAtMs - nowMs <= Math.max(SHORT_WAIT_MS, line.burstMs))
      return { waitMs: Math.ceil(roomAtMs - nowMs) };
    line.endMs = turnMs + line.burstMs + Math.max(shareMs, MIN_SPACING_MS);
    return { waitMs: Math.ceil(turnMs - nowMs) };
  }

  /** After a 429, batch work stands back until a conversation that waits as long has had the first go. */
  throttled(retryAfterMs = USUAL_RETRY_AFTER_MS): void {
    const untilMs = this.clock.monotonicMs() + Math.min(retryAfterMs, MAX_HOLD_MS) + SHORT_WAIT_MS;
    this.batchHeldUntilMs = Math.max(this.batchHeldUntilMs, untilMs);
  }
}
