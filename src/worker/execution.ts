import type { Result } from '../../aggregates/refusal.ts';
import { catalogKeyOf } from '../../aggregates/run/catalog-key.ts';
import type { Fenced, OuterCommand, StepOutcome } from '../../aggregates/run/commands.ts';
import { MAX_EXECUTING_STEPS } from '../../aggregates/run/next/next.ts';
import { mustAbort } from '../../aggregates/run/next/wind-down.ts';
import { toolOf } from '../../aggregates/run/nodes.ts';
import { type Run, type Step, stepAt, threadReadBy } from '../../aggregates/run/state.ts';
import { holds, revisionOf } from '../../aggregates/run/work.ts';
import type { Thread } from '../../aggregates/thread/state.ts';
import { aboutRun, withFields } from '../../projections/log-fields.ts';
import type { Logger } from '../../projections/ports.ts';
import type { Lease } from './lease.ts';
import type { LentSlots } from './lent-slots.ts';
import { performModel } from './models/perform-model.ts';
import type { ProviderTurns } from './models/provider-turns.ts';
import { type Performed, ToolPerformance } from './perform-tool.ts';
import { Stop } from './stop.ts';
import type { Surroundings } from './surroundings.ts';
import { toolCodeOf } from './tool-code.ts';
import { gatherVerdict, readsThread } from './verdicts.ts';
import { persistently, sleep } from './waiting.ts';

export type Host = {
  surroundings: Surroundings;
  providerTurns: ProviderTurns;
  lentSlots: LentSlots;
  lease: Lease;
  startedAt: string;
  /** Aborts once the worker has stopped for good. */
  stopped: AbortSignal;
  /** Hands the worker a durable state that did not come from one of its own commits. */
  saw(run: Run): void;
  ended(execution: Execution): void;
};

type Performance = { step: Step; stop: Stop; done: Promise<void>; hasOutcome?: true };

const LEASE_POLL_MS = 20;

/** One claim on one run: it reviews the steps that are ready, performs those that have started, and reports back. */
export class Execution {
  readonly runId: string;
  private readonly fence: Fenced;
  private readonly logger: Logger;
  private term: number;
  /** The latest durable state. */
  private run: Run | undefined;
  private isOver = false;
  private isDraining = false;
  private readonly reviewing = new Set<string>();
  private readonly performing = new Map<string, Performance>();
  /** The last attempt at each executing step that this claim has begun, so that none is begun twice. */
  private readonly begun = new Map<string, number>();

  constructor(
    private readonly host: Host,
    readonly claimed: Run,
  ) {
    this.runId = claimed.id;
    this.logger = withFields(host.surroundings.logger, aboutRun(claimed));
    this.fence = { workerId: host.lease.workerId, claim: claimed.attempt + 1 };
    this.term = host.lease.term;
  }

  get version(): number {
    return this.run?.version ?? 0;
  }

  claim(): void {
    this.guarded(async () => {
      const sent = await this.send({ type: 'ClaimRun', from: this.claimed.workerId, ...this.fence });
      if (!sent.ok) this.end();
    });
  }

  /** Asks for verdicts. The state need not be durable: a verdict changes nothing unless its step gets recorded. */
  review(run: Run): boolean {
    if (this.isOver || this.isDraining || run.ready.isEmpty() || !holds(run, this.fence)) return false;
    if (!this.run && this.mayHaveKilled()) return false;
    let asked = false;
    for (const path of run.ready) {
      if (this.reviewing.size + run.executing.size >= MAX_EXECUTING_STEPS) break;
      const step = stepAt(run, path);
      if (this.reviewing.has(path) || step.kind === 'model') continue;
      this.reviewing.add(path);
      asked = true;
      this.guarded(async () => {
        const { surroundings, stopped } = this.host;
        const thread = readsThread(surroundings, run, step) ? await this.threadOf(run) : undefined;
        if (thread?.remains) return;
        const verdict = await this.host.lentSlots.around(run.id, () =>
          gatherVerdict(surroundings, run, step, stopped, thread),
        );
        if (this.isOver || this.isDraining) return;
        await this.send({ type: 'ReviewStep', path, revision: revisionOf(step), verdict, ...this.fence });
        this.reviewing.delete(path);
        // The step may be ready still: it changed while its verdict was on the way, or the verdict overtook the claim.
        if (this.run) this.review(this.run);
      });
    }
    return asked;
  }

  /** Acts on a durable state. */
  follow(run: Run): void {
    // An erased run has forgotten its claims.
    if (run.status === 'erased') this.end();
    if (this.isOver || run.version <= this.version || run.attempt < this.fence.claim) return;
    this.run = run;
    if (!holds(run, this.fence)) {
      this.end();
      return;
    }
    for (const { step, stop, hasOutcome } of this.performing.values()) {
      if (!hasOutcome && (!run.executing.has(step.path) || this.mustAbort(run, step))) stop.abort();
    }
    for (const path of this.begun.keys()) if (!run.executing.has(path)) this.begun.delete(path);
    for (const path of run.executing) {
      const step = stepAt(run, path);
      // A model turn loses nothing by being left to the next worker, but a tool left unperformed would look unknown.
      if (this.begun.get(path) !== step.attempt && !(this.isDraining && step.kind === 'model')) this.begin(run, step);
    }
    this.review(run);
  }

  /** Starts nothing new, and resolves once the steps that are running have reported. */
  async drain(): Promise<void> {
    this.isDraining = true;
    // It follows every command that is already on its way, one of which may start a tool.
    await this.send({ type: 'EndWaits', answers: [] });
    while (this.performing.size > 0) await Promise.all([...this.performing.values()].map(({ done }) => done));
  }

  /** Gives the claim back once the steps that are running have reported, however long they take. */
  giveBack(): void {
    if (!this.isDraining) this.guarded(() => this.drain().then(() => this.release()));
  }

  /** Gives the claim back. Whatever still runs is recorded as interrupted. */
  async release(): Promise<void> {
    if (this.isOver) return;
    this.end();
    await this.host.surroundings.context.runs.send(this.runId, { type: 'ReleaseRun', ...this.fence });
  }

  /**
   * Whether an earlier process may have died of this run. If so the claim must be durable before any of the user's code
   * is asked, or a hook that kills its worker would never be counted, and would kill every worker for ever.
   */
  private mayHaveKilled(): boolean {
    return this.claimed.workerId !== null || this.claimed.createdAt < this.host.startedAt;
  }

  private mustAbort(run: Run, step: Step): boolean {
    return mustAbort(run, this.host.surroundings.context.definitions.of(run.origin.definitionChecksum), step);
  }

  private end(): void {
    if (this.isOver) return;
    this.isOver = true;
    for (const { stop } of this.performing.values()) stop.abort();
    this.host.ended(this);
  }

  private begin(run: Run, step: Step): void {
    const { path, attempt } = step;
    const stop = new Stop();
    if (this.mustAbort(run, step)) stop.abort();
    const report = (outcome: StepOutcome) =>
      this.send({ type: 'ReportOutcome', path, attempt, outcome, ...this.fence });
    const forgetOutput = this.host.surroundings.live.open(run.id, path, attempt);
    const done = this.guarded(async () => {
      try {
        const { outcome, late } = await this.perform(run, step, stop);
        // An abort is costly, and only a tool that was given up on can still hear one.
        const performance = this.performing.get(path);
        if (performance?.stop === stop && outcome.status === 'success') performance.hasOutcome = true;
        // Once the claim is gone, that the tool was stopped is no news.
        if (!(this.isOver && outcome.status === 'cancelled')) await report(outcome);
        if (late) this.guarded(async () => void (await late.then((real) => real && report(real))));
      } finally {
        if (this.performing.get(path)?.stop === stop) this.performing.delete(path);
        forgetOutput();
      }
    });
    this.begun.set(path, attempt);
    this.performing.set(path, { step, stop, done });
  }

  private async perform(run: Run, step: Step, stop: Stop): Promise<Performed> {
    const { surroundings } = this.host;
    const { context, catalog } = surroundings;
    const { definitionChecksum } = run.origin;
    if (step.kind === 'model') {
      const thread = await this.threadOf(run);
      if (thread?.remains) return { outcome: { status: 'cancelled' } };
      return {
        outcome: await performModel(surroundings, this.host.providerTurns, { run, step, thread, stop: stop.signal }),
      };
    }
    const agent = catalog.find(catalogKeyOf(run.origin));
    const pinned = toolOf(run, context.definitions.of(definitionChecksum), step);
    const code = await toolCodeOf(surroundings, run, step, this.host.stopped);
    if (!pinned || !code) throw new Error(`The tool ${step.name} was started, but this worker does not have it.`);
    const wrappers = [agent?.code.wrap ?? []].flat();
    const mayStart = (): Promise<boolean> => this.confirmClaim(stop).catch(() => false);
    const performance = new ToolPerformance(surroundings, { run, step, pinned, code, wrappers, stop, mayStart });
    return this.host.lentSlots.around(run.id, () => performance.perform());
  }

  /** After a crash a run may be taken up before its erased thread has told it. No model or memory is shown that thread. */
  private async threadOf(run: Run): Promise<Thread | undefined> {
    const threadId = threadReadBy(run);
    if (threadId === undefined) return undefined;
    const thread = await this.persistently(() => this.host.surroundings.context.threads.load(threadId));
    if (thread.remains) await this.send({ type: 'EraseRun' });
    return thread;
  }

  /** Waits until the lease holds. If it has lapsed since the claim, the claim must be seen to be still there. */
  private async confirmClaim(stop: Stop): Promise<boolean> {
    const { lease, surroundings, saw } = this.host;
    while (!stop.aborted && !(lease.holds() && lease.term === this.term)) {
      if (lease.holds()) {
        const { term } = lease;
        saw(await this.persistently(() => surroundings.context.runs.load(this.runId)));
        this.term = term;
      } else {
        await sleep(surroundings.context.timers, LEASE_POLL_MS, stop.signal);
      }
    }
    return !stop.aborted;
  }

  private persistently<Value>(work: () => Promise<Value>): Promise<Value> {
    const { surroundings, stopped } = this.host;
    return persistently({ timers: surroundings.context.timers, logger: this.logger, signal: stopped }, work);
  }

  private async send(command: OuterCommand): Promise<Result<unknown>> {
    const { runs } = this.host.surroundings.context;
    const sent = await this.persistently(() => runs.send(this.runId, command));
    // A repeat or a refusal commits nothing, and can mean that the run has moved on unseen.
    if (!sent.ok) this.host.saw(await this.persistently(() => runs.load(this.runId)));
    else if (sent.value.state.version > this.version) this.host.saw(sent.value.state);
    return sent;
  }

  /** A bug ends this claim alone. The run is then picked up again, which counts as a crash and so cannot go on for ever. */
  private guarded(work: () => Promise<void>): Promise<void> {
    return work().catch((err: unknown) => {
      if (!this.host.stopped.aborted) this.logger.error({ err }, 'The worker dropped a run.');
      this.end();
    });
  }
}
