import { idInStream } from '../../aggregates/identifiers.ts';
import type { RunEvent } from '../../aggregates/run/events.ts';
import type { StoredEvent } from '../../aggregates/stored-event.ts';
import type { Timers } from '../../commands/ports.ts';

/** A run has work and no claim. Losing or repeating a notice changes nothing but latency: the scan finds the run. */
export type Notice = { runId: string; kind: 'execute' | 'resume' };

export type NoticeHost = {
  timers: Timers;
  /** Undefined while this worker takes no work from others. */
  placeInLine(runId: string): number | undefined;
  take(runId: string): void;
  /** The run wants no slot any more. */
  drop(runId: string): void;
};

/** Time enough for the worker ahead to claim a run, and for its claim to be heard. */
const TURN_MS = 40;

function newsIn(event: RunEvent): Notice['kind'] | 'taken' | undefined {
  switch (event.type) {
    case 'RunCreated':
      return event.threadId === undefined ? 'execute' : undefined;
    case 'TurnTaken':
      return 'execute';
    case 'RunWoken':
    case 'RunReleased':
      return 'resume';
    case 'RunClaimed':
    case 'RunSuspended':
    case 'RunConcluded':
    case 'RunEnded':
      return 'taken';
    default:
      return undefined;
  }
}

/**
 * Reads from the log which runs want a worker. Every worker hears of each, and they try it one after another until the
 * log shows a claim, so that runs spread evenly and pass over a worker that is full, lacks the agent or has just died.
 */
export class Notices {
  /** A broker to hand notices to instead, which then chooses the worker. */
  relay: ((notice: Notice) => void) | undefined;
  private readonly cancels = new Map<string, () => void>();

  constructor(private readonly host: NoticeHost) {}

  hear(page: readonly StoredEvent[]): void {
    const latest = new Map<string, Notice['kind'] | 'taken'>();
    for (const { stream, event } of page) {
      const news = newsIn(event as RunEvent);
      const runId = news && idInStream('run', stream);
      if (news && runId !== undefined) latest.set(runId, news);
    }
    for (const [runId, kind] of latest) {
      this.cancel(runId);
      if (kind === 'taken') this.host.drop(runId);
      else this.pass({ runId, kind });
    }
  }

  cancelAll(): void {
    for (const runId of this.cancels.keys()) this.cancel(runId);
  }

  private cancel(runId: string): void {
    this.cancels.get(runId)?.();
    this.cancels.delete(runId);
  }

  private pass(notice: Notice): void {
    const { runId } = notice;
    const place = this.host.placeInLine(runId);
    const take = (): void => {
      this.cancels.delete(runId);
      this.host.take(runId);
    };
    if (place === 0) (this.relay ?? take)(notice);
    else if (place !== undefined && !this.relay) this.cancels.set(runId, this.host.timers.after(place * TURN_MS, take));
  }
}
