import type { Response } from 'express';
import onHeaders from 'on-headers';
import type { Timers } from '../../commands/ports.ts';

/** "no-transform" keeps a host's compression, and the other header nginx, from holding events back. */
const UNBUFFERED = { 'Cache-Control': 'no-cache, no-transform', 'X-Accel-Buffering': 'no' };

/** A response as Server-Sent Events, with keep-alives. Each protocol writes its own frames. */
export class SseResponse {
  /** Aborts when the client has gone, or the server is closing. */
  readonly signal: AbortSignal;
  private cancelKeepAlive: () => void = () => {};
  private drained: () => void = () => {};
  /** Shared, because a stream may have several writers. */
  private draining: Promise<void> | undefined;

  constructor(
    private readonly res: Response,
    timers: Timers,
    keepAliveMs: number,
    closing: AbortSignal,
  ) {
    const gone = new AbortController();
    const leave = (): void => {
      gone.abort();
      this.drained();
      this.cancelKeepAlive();
      closing.removeEventListener('abort', leave);
    };
    const keepAlive = (): void => {
      this.cancelKeepAlive = timers.after(keepAliveMs, () => {
        if (!res.writableNeedDrain) res.write(': keep-alive\n\n');
        keepAlive();
      });
    };
    this.signal = gone.signal;
    res.status(200).set('Content-Type', 'text/event-stream');
    // Set last, because the A2A SDK writes a Cache-Control of its own.
    onHeaders(res, () => res.set(UNBUFFERED));
    res.on('close', leave).on('drain', () => this.drained());
    closing.addEventListener('abort', leave);
    keepAlive();
    if (closing.aborted || res.destroyed) leave();
  }

  /** Resolves once the client can take more. */
  async write(frames: string): Promise<void> {
    if (this.res.destroyed || this.res.writableEnded || this.res.write(frames) || this.signal.aborted) return;
    this.draining ??= new Promise<void>((resolve) => {
      this.drained = () => {
        this.draining = undefined;
        resolve();
      };
    });
    await this.draining;
  }

  finish(lastFrame: string): void {
    this.cancelKeepAlive();
    if (!this.res.destroyed) this.res.end(lastFrame);
  }

  drop(): void {
    this.res.destroy();
  }
}
