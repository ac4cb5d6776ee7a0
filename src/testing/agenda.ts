import { setTimeout as sleep } from 'node:timers/promises';
import { idInStream } from '../../aggregates/identifiers.ts';
import { due } from '../../aggregates/run/due.ts';
import { MAX_EXECUTING_STEPS } from '../../aggregates/run/next/next.ts';
import type { Engine } from '../engine.ts';
import type { Coordination, DueEntry } from '../worker/coordination.ts';
import { codeOfHook } from '../worker/due-hooks.ts';
import { DueIndex } from '../worker/due-index.ts';
import type { TestTime } from './test-time.ts';

/** More turns of the event loop than the engine takes from a timer to its first append, with a store in memory. */
const QUIET_TURNS = 12;
const LOOK_AGAIN_MS = 1;
const ALL = Number.MAX_SAFE_INTEGER;

/** Tells whether the engine has work in hand, and when it next will, from an index like the worker's own. */
export class Agenda {
  private readonly index: DueIndex;

  constructor(
    private readonly engine: Engine,
    private readonly time: TestTime,
    private readonly coordination: Coordination,
  ) {
    this.index = new DueIndex(engine.context, engine.log, coordination);
  }

  /** Waits until nothing can go on without the clock or a person, and gives the next time at which something is due. */
  async settle(signal: AbortSignal): Promise<number> {
    const { log, context } = this.engine;
    for (;;) {
      signal.throwIfAborted();
      const head = await log.head();
      for (let turn = 0; turn < QUIET_TURNS; turn++) await context.timers.idle();
      signal.throwIfAborted();
      if ((await log.head()) !== head) continue;
      await this.index.catchUp(signal);
      const nextMs = await this.nextMs();
      if ((await log.head()) !== head) continue;
      if (nextMs > this.time.nowMs && !this.time.isHeld) return nextMs;
      await sleep(LOOK_AGAIN_MS);
    }
  }

  /** It is not in the future while there is work in hand. */
  private async nextMs(): Promise<number> {
    const { catalog } = this.engine;
    const agentCodes = [...catalog.runnable.keys(), ...catalog.hooks.map(codeOfHook)];
    let [nextMs, steps] = [Infinity, 0];
    for (const entry of await this.coordination.listDue({ nowMs: ALL, agentCodes, limit: ALL })) {
      const owed = await this.owedBy(entry);
      nextMs = Math.min(nextMs, owed.atMs);
      steps += owed.steps;
    }
    return steps > this.time.pausedSteps ? this.time.nowMs : Math.min(nextMs, this.time.nextMs);
  }

  private async owedBy({ stream, dueAtMs, agentCode }: DueEntry): Promise<{ atMs: number; steps: number }> {
    const runId = idInStream('run', stream);
    if (runId === undefined || agentCode === null) return { atMs: dueAtMs, steps: 0 };
    const run = await this.engine.context.runs.load(runId);
    const expiresAt = due(run)?.expiresAt;
    // A run that the worker has left unclaimed waits for a slot, or is held.
    const steps = run.workerId === null ? 0 : Math.min(run.executing.size + run.ready.size, MAX_EXECUTING_STEPS);
    return { atMs: expiresAt === undefined ? Infinity : Date.parse(expiresAt), steps };
  }
}
