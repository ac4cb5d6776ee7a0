import { digest } from '../../aggregates/digest.ts';
import { copyOf } from '../../aggregates/json.ts';
import type { Delivery } from '../../aggregates/run/hook-events.ts';
import { type Run, waitOf } from '../../aggregates/run/state.ts';
import { isErased } from '../../commands/find.ts';
import { aboutRun, withFields } from '../../projections/log-fields.ts';
import { interruptView } from '../../projections/views.ts';
import type { Hooks } from '../authoring/hooks.ts';
import type { Scoring } from '../eval/scoring.ts';
import type { Lease } from './lease.ts';
import { OneAtATime } from './one-at-a-time.ts';
import type { Surroundings } from './surroundings.ts';
import { answerWithin, describeThrown, settle } from './user-code.ts';
import { persistently } from './waiting.ts';

type Host = {
  surroundings: Surroundings;
  lease: Lease;
  scoring: Scoring;
  draining: AbortSignal;
  stopped: AbortSignal;
  mayTakeFrom(workerId: string | null): boolean;
};

function call(on: Hooks, run: Run, id: string, { waitId }: Delivery, signal: AbortSignal): unknown {
  const { runId, agentCode: agent, threadId, parentRunId, delegatedBy, keySeed } = run.origin;
  const about = {
    key: digest([keySeed, 'hook', id]),
    runId,
    agent,
    threadId,
    parentRunId: parentRunId ?? delegatedBy?.runId,
    principal: copyOf(run.principal),
    signal,
  };
  if (waitId !== undefined) {
    return on.approvalRequested?.({ ...about, interrupt: copyOf(interruptView(run, waitOf(run, waitId))) });
  }
  if (!run.outcome) throw new Error(`Run ${runId} has not ended.`);
  const { status, output = null, error } = copyOf(run.outcome);
  return on.runEnded?.({ ...about, status, output, ...(error && { error }) });
}

/** Calls the app's hooks. A first attempt follows its cause at once, and the index brings the retries. */
export class HookCaller {
  private readonly work: OneAtATime;
  /** Counted for each hook, so that one which hangs leaves the others their room. What finds none waits in the index. */
  private readonly underWay = {
    approvalRequested: new Set<string>(),
    runEnded: new Set<string>(),
    scoring: new Set<string>(),
  };

  constructor(private readonly host: Host) {
    this.work = new OneAtATime(host.surroundings, host.stopped);
  }

  consider(run: Run): void {
    if (run.deliveries.isEmpty()) return;
    const { context, catalog } = this.host.surroundings;
    for (const [id, delivery] of run.deliveries) {
      const [name, underWay] = [JSON.stringify([run.id, id]), this.underWay[delivery.hook]];
      if (underWay.size >= context.limits.runsPerWorker || underWay.has(name)) continue;
      if (!catalog.hooksFor(run.origin).includes(delivery.hook) || !this.isFree(delivery)) continue;
      underWay.add(name);
      void this.work
        .do(`hook ${name}`, () => this.serve(run.id, id), aboutRun(run))
        .finally(() => underWay.delete(name));
    }
  }

  finish(): Promise<void> {
    return this.work.finish();
  }

  /** A process that is stopping still makes first attempts, for the runs that it finishes. */
  private isFree({ dueAt, claimedBy, attempt }: Delivery): boolean {
    const { surroundings, lease, draining, mayTakeFrom } = this.host;
    if (draining.aborted && attempt > 0) return false;
    return dueAt <= surroundings.context.clock.now() && lease.holds() && mayTakeFrom(claimedBy);
  }

  private async serve(runId: string, id: string): Promise<void> {
    const { surroundings, lease, stopped: signal } = this.host;
    const { context, logger } = surroundings;
    const { runs, timers } = context;
    const run = await runs.load(runId);
    const delivery = run.deliveries.get(id);
    if (!delivery || !this.isFree(delivery) || (await isErased(context, run))) return;
    // An attempt that was cut off counts as failed, so a hook that kills its process is put off like any other.
    if (delivery.claimedBy !== null) {
      return void (await runs.send(runId, { type: 'EndHook', id, attempt: delivery.attempt, delivered: false }));
    }
    const attempt = delivery.attempt + 1;
    const started = await runs.send(runId, { type: 'StartHook', id, attempt, workerId: lease.workerId });
    if (!started.ok || started.value.events.length === 0) return;
    const why = lease.holds() ? await this.attempt(run, id, delivery) : 'The lease had lapsed.';
    if (why !== undefined)
      logger.warn({ ...aboutRun(run), hook: delivery.hook, attempt, why }, 'A hook failed. Trying again later.');
    const ended = { type: 'EndHook', id, attempt, delivered: why === undefined } as const;
    await persistently({ timers, logger: withFields(logger, aboutRun(run)), signal }, () => runs.send(runId, ended));
  }

  /** Gives why it failed, if it did. */
  private async attempt(run: Run, id: string, delivery: Delivery): Promise<string | undefined> {
    const { surroundings, scoring, stopped } = this.host;
    const { context, catalog, hideSecrets } = surroundings;
    if (delivery.hook === 'scoring') {
      // Each scorer has a time of its own, and its failure is its score.
      await scoring.scoreLive(run, stopped);
      return stopped.aborted ? 'The process stopped.' : undefined;
    }
    const { hookTimeoutMs } = context.limits;
    const givenUp = new AbortController();
    const calling = settle(() => call(catalog.on, run, id, delivery, givenUp.signal));
    const ending = await answerWithin(context.timers, hookTimeoutMs, calling, stopped);
    if (ending) return 'thrown' in ending ? describeThrown(ending.thrown, hideSecrets) : undefined;
    givenUp.abort();
    return stopped.aborted ? 'The process stopped.' : `It took over ${hookTimeoutMs} ms (LIMIT_HOOK_TIMEOUT_MS).`;
  }
}
