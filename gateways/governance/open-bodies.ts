import type { Response } from 'express';
import type { Limits } from '../../aggregates/limits.ts';
import type { Owner } from '../../aggregates/principal.ts';
import { type Refusal, refusedForNow } from '../../aggregates/refusal.ts';

/** A cancel, an answer or an attach is no larger, and must get through whatever else is open. */
const SMALL_BODY_BYTES = 64 * 1024;
const MAX_INFLATION = 1000;
const RETRY_MS = 2000;

const WHY = 'too many large requests open (LIMIT_OPEN_BODY_BYTES).';
const CALLER_IS_FULL = refusedForNow('RATE_LIMITED', `You have ${WHY}`, RETRY_MS).refusal;
const SERVER_IS_FULL = refusedForNow('SERVICE_UNAVAILABLE', `The server has ${WHY}`, RETRY_MS).refusal;

const keyOf = (who: Owner | undefined): string => JSON.stringify([who?.id, who?.tenant]);

/** A body stays in memory for as long as its request is open, so a count of requests would not bound that. */
export class OpenBodies {
  private readonly byCaller = new Map<string, number>();
  private bytes = 0;

  constructor(private readonly limits: Pick<Limits, 'openBodyBytes' | 'bodyBytes'>) {}

  /** One caller gets half of the room at most. */
  private refusalOf(who: Owner | undefined): Refusal | undefined {
    const { openBodyBytes } = this.limits;
    if ((this.byCaller.get(keyOf(who)) ?? 0) >= openBodyBytes / 2) return CALLER_IS_FULL;
    return this.bytes >= openBodyBytes ? SERVER_IS_FULL : undefined;
  }

  /** Counts the body until the response closes, unless it is refused. The caller must begin to read it at once. */
  hold(res: Response, who: Owner | undefined): Refusal | undefined {
    const { req } = res;
    const isChunked = req.headers['transfer-encoding'] !== undefined;
    const inflation = req.headers['content-encoding'] ? MAX_INFLATION : 1;
    const declared = Number(req.headers['content-length'] ?? 0) * inflation;
    const refusal = isChunked || declared > SMALL_BODY_BYTES ? this.refusalOf(who) : undefined;
    if (refusal || res.closed) return refusal;

    const key = keyOf(who);
    let held = 0;
    const grow = (bytes: number): void => {
      const more = Math.min(bytes, this.limits.bodyBytes - held);
      held += more;
      this.add(key, more);
    };
    const count = (chunk: Buffer): void => grow(chunk.length * inflation);
    grow(declared);
    if (isChunked) req.on('data', count);
    res.once('close', () => {
      req.off('data', count);
      this.add(key, -held);
    });
    return undefined;
  }

  private add(key: string, bytes: number): void {
    const own = (this.byCaller.get(key) ?? 0) + bytes;
    this.bytes += bytes;
    if (own > 0) this.byCaller.set(key, own);
    else this.byCaller.delete(key);
  }
}
