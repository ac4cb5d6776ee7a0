import { streamName } from '../../aggregates/identifiers.ts';
import type { RunDue } from '../../aggregates/run/due.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { purgeRun } from '../../commands/purge.ts';
import { closeTurn, serveThread, takeTurn } from '../../commands/turns.ts';
import type { Surroundings } from './surroundings.ts';
import { persistently } from './waiting.ts';

/** A chore that failed through a bug is not tried again sooner. */
const PAUSE_AFTER_FAILURE_MS = 30_000;

/** What runs and threads are owed that needs no claim and none of the user's code: turns, erasure, and waits that run out. */
export class Chores {
  private readonly underWay = new Map<string, { again?: () => Promise<void>; done: Promise<void> }>();
  private readonly failedAtMs = new Map<string, number>();
  private readonly alarms = new Map<string, { at: string; cancel(): void }>();

  constructor(
    private readonly surroundings: Surroundings,
    private readonly stopped: AbortSignal,
    /** A wait that runs out later than this gets no timer, and so costs no memory. The index finds it. */
    private readonly alarmHorizonMs: number,
    private readonly saw: (run: Run) => void,
  ) {}

  forRun(run: Run, owed: RunDue | undefined): void {
    const { context } = this.surroundings;
    if (owed?.turn === 'close') this.once(`close ${run.id}`, () => closeTurn(context, run));
    if (owed?.turn === 'take') this.once(`take ${run.id}`, async () => void (await takeTurn(context, run)));
    if (owed?.purgeBefore !== undefined) this.once(`purge ${run.id}`, () => purgeRun(context, run));
    if (owed?.proceed) this.once(`proceed ${run.id}`, () => this.proceed(run.id));
    // The thread may have come free just before the run began to wait for it.
    if (run.turn === 'awaited' && !run.outcome && run.origin.threadId !== undefined)
      this.forThread(run.origin.threadId);
    this.setAlarm(run.id, owed?.expiresAt);
  }

  forThread(threadId: string): void {
    const { context } = this.surroundings;
    this.once(streamName('thread', threadId), async () => serveThread(context, await context.threads.load(threadId)));
  }

  /** Loads the run, and hands it to the worker. */
  lookAt(runId: string): Promise<void> {
    return this.once(streamName('run', runId), async () => this.saw(await this.surroundings.context.runs.load(runId)));
  }

  async finish(): Promise<void> {
    while (this.underWay.size > 0) await Promise.all([...this.underWay.values()].map(({ done }) => done));
  }

  cancelAlarms(): void {
    for (const runId of this.alarms.keys()) this.setAlarm(runId, undefined);
  }

  private async proceed(runId: string): Promise<void> {
    const { runs, timers } = this.surroundings.context;
    await timers.idle();
    await runs.send(runId, { type: 'ProceedRun' });
  }

  private setAlarm(runId: string, at: string | undefined): void {
    const { timers, clock, runs } = this.surroundings.context;
    const alarm = this.alarms.get(runId);
    if (alarm?.at === at) return;
    alarm?.cancel();
    this.alarms.delete(runId);
    if (at === undefined) return;
    const delayMs = Date.parse(at) - Date.parse(clock.now());
    if (delayMs > this.alarmHorizonMs) return;
    const cancel = timers.after(delayMs, () => {
      this.alarms.delete(runId);
      this.once(`expire ${runId}`, async () => {
        const sent = await runs.send(runId, { type: 'EndWaits', answers: [] });
        // A timer can fire a moment early, and is then set again.
        if (sent.ok && sent.value.events.length === 0) this.saw(sent.value.state);
      });
    });
    this.alarms.set(runId, { at, cancel });
  }

  /** One at a time for each key. A request that comes meanwhile is served once more afterwards. */
  private once(key: string, work: () => Promise<void>): Promise<void> {
    const { context, logger } = this.surroundings;
    const busy = this.underWay.get(key);
    if (busy) {
      busy.again = work;
      return busy.done;
    }
    const sinceFailureMs = context.clock.monotonicMs() - (this.failedAtMs.get(key) ?? Number.NEGATIVE_INFINITY);
    if (this.stopped.aborted || sinceFailureMs < PAUSE_AFTER_FAILURE_MS) return Promise.resolve();
    this.failedAtMs.delete(key);
    const done = persistently({ timers: context.timers, logger, signal: this.stopped }, work)
      .catch((err: unknown) => {
        this.failedAtMs.set(key, context.clock.monotonicMs());
        if (!this.stopped.aborted) logger.error({ err, chore: key }, 'Work that was due failed.');
      })
      .then(() => {
        const again = this.underWay.get(key)?.again;
        this.underWay.delete(key);
        return again && this.once(key, again);
      });
    this.underWay.set(key, { done });
    return done;
  }
}
