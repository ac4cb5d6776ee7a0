import { streamName } from '../../aggregates/identifiers.ts';
import type { RunDue } from '../../aggregates/run/due.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { handOverCalls } from '../../commands/deferred-calls.ts';
import { doErrands } from '../../commands/delegations/errands.ts';
import { purgeRun } from '../../commands/purge.ts';
import { closeTurn, serveThread, takeTurn } from '../../commands/turns.ts';
import { aboutRun } from '../../projections/log-fields.ts';
import { Alarms } from './alarms.ts';
import { OneAtATime } from './one-at-a-time.ts';
import type { Surroundings } from './surroundings.ts';

/** What runs and threads are owed that needs no claim and none of the user's code: turns, errands, erasure and deadlines. */
export class Chores {
  private readonly work: OneAtATime;
  private readonly alarms: Alarms;

  constructor(
    private readonly surroundings: Surroundings,
    stopped: AbortSignal,
    alarmHorizonMs: number,
    private readonly saw: (run: Run) => void,
  ) {
    this.work = new OneAtATime(surroundings, stopped);
    this.alarms = new Alarms(surroundings.context, alarmHorizonMs, (runId) => {
      void this.work.do(`expire ${runId}`, () => this.expire(runId), { runId });
    });
  }

  forRun(run: Run, owed: RunDue | undefined): void {
    const { context, sampling } = this.surroundings;
    const owe = (chore: string, work: () => Promise<void>) => this.work.do(`${chore} ${run.id}`, work, aboutRun(run));
    if (owed?.turn === 'close') owe('close', () => closeTurn(context, run));
    if (owed?.turn === 'take') owe('take', async () => void (await takeTurn(context, run)));
    if (owed?.purgeBefore !== undefined) owe('purge', () => purgeRun(context, run));
    if (owed?.errands) owe('errands', () => doErrands(context, run, sampling));
    if (owed?.handOver) owe('hand over', async () => handOverCalls(context, await context.runs.load(run.id)));
    if (owed?.proceed) owe('proceed', () => this.proceed(run.id));
    // The thread may have come free just before the run began to wait for it.
    if (run.turn === 'awaited' && !run.outcome && run.origin.threadId !== undefined)
      this.forThread(run.origin.threadId);
    this.alarms.reset(run.id, owed?.expiresAt);
  }

  forThread(threadId: string): void {
    const { context } = this.surroundings;
    this.work.do(
      streamName('thread', threadId),
      async () => serveThread(context, await context.threads.load(threadId)),
      { threadId },
    );
  }

  /** Loads the run, and hands it to the worker. */
  lookAt(runId: string): Promise<void> {
    return this.work.do(
      streamName('run', runId),
      async () => this.saw(await this.surroundings.context.runs.load(runId)),
      { runId },
    );
  }

  finish(): Promise<void> {
    return this.work.finish();
  }

  cancelAlarms(): void {
    this.alarms.cancelAll();
  }

  private async proceed(runId: string): Promise<void> {
    const { runs, timers } = this.surroundings.context;
    await timers.idle();
    await runs.send(runId, { type: 'ProceedRun' });
  }

  private async expire(runId: string): Promise<void> {
    const sent = await this.surroundings.context.runs.send(runId, { type: 'EndWaits', answers: [] });
    // A timer can fire a moment early, and is then set again.
    if (sent.ok && sent.value.events.length === 0) this.saw(sent.value.state);
  }
}
