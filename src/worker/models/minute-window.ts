import type { Quota } from '../../../gateways/models/quotas.ts';

export const MINUTE_MS = 60_000;

type Call = { atMs: number; tokens: number };

/** The calls of the last minute. Unlike a token bucket, it lets no minute hold more than the quota. */
export class MinuteWindow {
  /** Oldest first. */
  private readonly calls = new Set<Call>();
  private tokens = 0;

  constructor(private readonly quota: Quota) {}

  /** When a call of this size fits. One that is larger than the whole quota goes once it is alone. */
  roomAtMs(nowMs: number, wanted: number): number {
    const { requests = Infinity, tokens = Infinity } = this.quota;
    let [roomAtMs, count, used] = [nowMs, this.calls.size, this.tokens];
    for (const call of this.calls) {
      const leavesAtMs = call.atMs + MINUTE_MS;
      if (leavesAtMs > nowMs && count < requests && used + wanted <= tokens) break;
      if (leavesAtMs <= nowMs && this.calls.delete(call)) this.tokens -= call.tokens;
      [roomAtMs, count, used] = [Math.max(leavesAtMs, nowMs), count - 1, used - call.tokens];
    }
    return roomAtMs;
  }

  /** Counts a call at its estimate, and gives a function that puts its real size in the place of that. */
  add(atMs: number, estimate: number): (tokens: number) => void {
    const call = { atMs, tokens: estimate };
    this.calls.add(call);
    this.tokens += estimate;
    return (tokens) => {
      if (this.calls.has(call)) this.tokens += tokens - call.tokens;
      call.tokens = tokens;
    };
  }
}
