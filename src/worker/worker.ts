import { setMaxListeners } from 'node:events';
import { streamName } from '../../aggregates/identifiers.ts';
import { catalogKeyOf } from '../../aggregates/run/catalog-key.ts';
import { due } from '../../aggregates/run/due.ts';
import type { Run } from '../../aggregates/run/state.ts';
import type { StoredEvent } from '../../aggregates/stored-event.ts';
import { due as dueOfThread } from '../../aggregates/thread/due.ts';
import type { Peers } from '../../commands/delegations/peers.ts';
import type { Dependencies } from '../../gateways/http/dependencies.ts';
import type { EventLog } from '../../projections/ports.ts';
import { Scoring } from '../eval/scoring.ts';
import { AWAITED_LANE, Backlog, isConversation, laneOf } from './backlog.ts';
import { Chores } from './chores.ts';
import type { Coordination } from './coordination.ts';
import { Delegator } from './delegations/delegator.ts';
import { codeOfHook } from './due-hooks.ts';
import { DueIndex } from './due-index.ts';
import { Execution, type Host } from './execution.ts';
import { offerOf, placeInLine, suitsAnother } from './fleet.ts';
import { HookCaller } from './hook-caller.ts';
import { Lease } from './lease.ts';
import { LentSlots } from './lent-slots.ts';
import { ModelHealth } from './models/model-health.ts';
import { ProviderTurns } from './models/provider-turns.ts';
import { Notices } from './notices.ts';
import { OwnRuns } from './own-runs.ts';
import { PausedAgents } from './paused-agents.ts';
import { Pusher } from './pusher.ts';
import { isSuspect, Quarantine } from './quarantine.ts';
import { type Servers, scanIndex, scanOwn } from './scan.ts';
import type { Surroundings } from './surroundings.ts';
import { repeatedly, within } from './waiting.ts';

export type WorkerOptions = {
  log: EventLog;
  coordination: Coordination;
  peers: Peers;
  leaseMs: number;
  /** Limits the worker to these runs and their local descendants. Without it, it recovers any run of an agent that it has. */
  onlyRuns?: ReadonlySet<string>;
  /** It does what needs none of the app's code, and leaves steps and hooks to other processes. */
  choresOnly?: boolean;
  /** Calls back with each page that the log gains, from whichever process. */
  follow(listener: (page: readonly StoredEvent[]) => void): void;
};

export type Queue = Dependencies['queue'];

const BEATS_PER_LEASE = 10;
const MAX_SCAN_PAUSE_MS = 1000;
const ALARM_HORIZON_MS = 60_000;

/**
 * Performs what is due. The fast path is to watch this process's own decisions, early enough for a claim and the first
 * starts to share their append. Notices tell it of the runs that other processes leave, and the scan of the index finds
 * everything else.
 */
export class Worker {
  readonly scoring: Scoring;
  readonly notices: Notices;
  readonly queue: Queue = {
    depth: () => this.backlog.depth,
    depthOf: (owner) => this.backlog.depthOf(owner),
    executing: () => this.executions.size,
  };
  private readonly lease: Lease;
  private readonly chores: Chores;
  private readonly delegator: Delegator;
  private readonly pusher: Pusher;
  private readonly hooks: HookCaller;
  private readonly own: OwnRuns | undefined;
  private readonly quarantine: Quarantine;
  private readonly host: Host;
  private readonly executions = new Map<string, { execution: Execution; unwatch(): void }>();
  private readonly backlog = new Backlog();
  private readonly lentSlots = new LentSlots(
    () => this.executions.size * 2 >= this.surroundings.context.limits.runsPerWorker,
  );
  private readonly paused: PausedAgents;
  private isPumping = false;
  private readonly draining = new AbortController();
  private readonly stopped = new AbortController();
  private readonly loops: Promise<void>[] = [];

  constructor(
    private readonly surroundings: Surroundings,
    private readonly options: WorkerOptions,
  ) {
    const { clock, ids } = surroundings.context;
    const saw = (run: Run): void => this.consider(run);
    const stopped = this.stopped.signal;
    setMaxListeners(0, stopped);
    this.own = options.onlyRuns && new OwnRuns(options.onlyRuns);
    const mayTakeFrom = (workerId: string | null): boolean => this.mayTakeFrom(workerId);
    this.lease = new Lease(ids.hex(16), options.leaseMs, options.coordination, clock);
    this.chores = new Chores(
      surroundings,
      stopped,
      options.onlyRuns ? Number.POSITIVE_INFINITY : ALARM_HORIZON_MS,
      saw,
    );
    this.delegator = new Delegator({
      surroundings,
      peers: options.peers,
      workerId: this.lease.workerId,
      draining: this.draining.signal,
      stopped,
      mayTakeFrom,
      willAsk: (delegation) => this.own?.adopt(delegation),
    });
    this.pusher = new Pusher({ surroundings, lease: this.lease, stopped, mayTakeFrom });
    const providerTurns = new ProviderTurns(
      surroundings.context,
      surroundings.catalog.providers.quotas,
      new ModelHealth(surroundings.logger),
    );
    this.scoring = new Scoring(surroundings, providerTurns);
    this.hooks = new HookCaller({
      surroundings,
      scoring: this.scoring,
      lease: this.lease,
      draining: this.draining.signal,
      stopped,
      mayTakeFrom,
    });
    this.notices = new Notices({
      timers: surroundings.context.timers,
      placeInLine: (runId) => (this.takesFromOthers() ? placeInLine(this.lease, runId) : undefined),
      take: (runId) => this.notice(runId),
      drop: (runId) => this.drop(runId),
    });
    this.quarantine = new Quarantine(clock, options.leaseMs);
    const ended = ({ runId }: Execution): void => this.forget(runId);
    this.paused = new PausedAgents(surroundings, stopped, () => this.giveBackPaused());
    this.host = {
      surroundings,
      providerTurns,
      lentSlots: this.lentSlots,
      lease: this.lease,
      startedAt: clock.now(),
      stopped,
      saw,
      ended,
    };
  }

  async start(): Promise<void> {
    const { context, logger } = this.surroundings;
    const { log, coordination, leaseMs } = this.options;
    await Promise.all([this.beat(), this.paused.start()]);
    this.options.follow((page) => this.notices.hear(page));
    context.awaitObservers.add((runId) => this.lentSlots.lend() && this.enqueue(runId, AWAITED_LANE));
    context.runs.observe({ decided: (run) => this.prepare(run), committed: (run) => this.consider(run) });
    this.delegator.start();
    this.pusher.start();
    context.threads.observe({ committed: (thread) => dueOfThread(thread) && this.chores.forThread(thread.id) });

    const pauseMs = leaseMs / BEATS_PER_LEASE;
    const until = ({ signal }: AbortController) => ({ timers: context.timers, logger, signal });
    this.loops.push(repeatedly(until(this.stopped), 'The heartbeat', pauseMs, () => this.beat()));
    const index = new DueIndex(context, log, coordination);
    const scan = (): Promise<void> => this.scan(index);
    this.loops.push(
      repeatedly(until(this.draining), 'The search for due work', Math.min(pauseMs, MAX_SCAN_PAUSE_MS), scan),
    );
  }

  /** The run may want a worker. */
  notice(runId: string): void {
    if (this.takesFromOthers() && !this.executions.has(runId)) void this.chores.lookAt(runId);
  }

  /** Lets running steps finish for at most `timeoutMs`, and gives every claim back. */
  async stop(timeoutMs: number): Promise<void> {
    const { context, logger } = this.surroundings;
    this.draining.abort();
    this.notices.cancelAll();
    const executions = [...this.executions.values()].map(({ execution }) => execution);
    const drained = Promise.allSettled(
      executions.map((execution) => execution.drain().then(() => execution.release())),
    );
    await within(
      context.timers,
      timeoutMs,
      drained
        .then(() => this.chores.finish())
        .then(() => this.pusher.finish())
        .then(() => this.hooks.finish())
        .then(() => this.delegator.finish()),
    );
    this.stopped.abort();
    this.chores.cancelAlarms();
    this.delegator.cancelAlarms();
    await Promise.all([...this.loops, this.hooks.finish(), this.pusher.finish(), this.delegator.finishRequests()]);
    const results = await Promise.allSettled([
      ...executions.map((execution) => execution.release()),
      this.lease.leave(),
    ]);
    const failure = results.find((result) => result.status === 'rejected');
    if (!failure) return;
    const runIds = executions.filter((_each, index) => results[index]?.status === 'rejected').map(({ runId }) => runId);
    logger.warn({ err: failure.reason, runIds }, 'A claim could not be given back. It will lapse with the lease.');
  }

  private takesFromOthers(): boolean {
    return !this.options.onlyRuns && !this.options.choresOnly && !this.draining.signal.aborted;
  }

  private beat(): Promise<void> {
    return this.lease.beat(this.takesFromOthers() ? offerOf(this.surroundings.catalog.published()) : null);
  }

  private prepare(run: Run): boolean {
    const current = this.executions.get(run.id);
    if (current) return current.execution.review(run);
    return run.workerId === null && !run.ready.isEmpty() && this.isNext(run) && this.wants(run) && this.claim(run);
  }

  private consider(run: Run, isNext = this.isNext(run)): void {
    if (this.stopped.signal.aborted) return;
    this.executions.get(run.id)?.execution.follow(run);
    if (run.crashes === 0 && this.quarantine.release(run.id)) void this.pump();
    const owed = due(run);
    this.chores.forRun(run, owed);
    this.pusher.consider(run);
    if (!this.options.choresOnly) this.hooks.consider(run);
    this.own?.adoptDelegationsOf(run);
    if (!owed?.work || !this.wants(run)) return;
    if (isSuspect(run)) this.claim(run);
    else if (!(isNext && this.claim(run))) this.enqueue(run.id, laneOf(run));
  }

  private isNext(run: Run): boolean {
    return this.backlog.hasNoneAhead(isConversation(run));
  }

  private giveBackPaused(): void {
    for (const { execution } of this.executions.values())
      if (this.paused.holds(execution.claimed)) execution.giveBack();
  }

  private wants(run: Run): boolean {
    const { id, origin, workerId } = run;
    if (this.draining.signal.aborted || this.executions.has(id) || this.own?.has(id) === false) return false;
    if (this.paused.holds(run)) return false;
    const own = this.surroundings.catalog.find(catalogKeyOf(origin));
    if (!own || !this.mayTakeFrom(workerId)) return false;
    return this.options.onlyRuns !== undefined || this.options.choresOnly || !suitsAnother(this.lease, run, own);
  }

  /** A claim of its own that nothing is executing is as free as a dead worker's. */
  private mayTakeFrom(workerId: string | null): boolean {
    return workerId === null || workerId === this.lease.workerId || this.lease.hasDied(workerId);
  }

  private hasRoom(): boolean {
    const isFull = this.executions.size - this.lentSlots.size >= this.surroundings.context.limits.runsPerWorker;
    return !isFull && !this.options.choresOnly && !this.draining.signal.aborted && !this.quarantine.holdsOthersBack();
  }

  private claim(run: Run): boolean {
    if (this.options.choresOnly) return false;
    if (isSuspect(run) ? !this.quarantine.admits(run.id, this.executions.size) : !this.hasRoom()) return false;
    const execution = new Execution(this.host, run);
    // Another process may cancel the run, answer it or take it over.
    const unwatch = this.surroundings.context.signals.watch(streamName('run', run.id), (version) => {
      if (version > execution.version) void this.chores.lookAt(run.id);
    });
    this.executions.set(run.id, { execution, unwatch });
    execution.claim();
    return true;
  }

  private forget(runId: string): void {
    this.executions.get(runId)?.unwatch();
    this.executions.delete(runId);
    this.quarantine.release(runId);
    void this.pump();
  }

  private enqueue(runId: string, lane: string): void {
    this.backlog.add(runId, lane);
    void this.pump();
  }

  private drop(runId: string): void {
    this.backlog.delete(runId);
    if (!this.hasRoom()) this.backlog.noteTaken(runId);
  }

  private enqueueFound(runId: string, agentCode: string, lane: string): void {
    if (this.options.choresOnly ? this.paused.has(agentCode) : this.paused.isKnownToHold(runId)) return;
    // With room, a run is read at once, which tells whether it still waits. Without, it would only be counted.
    if (this.hasRoom() || !this.backlog.wasJustTaken(runId)) this.enqueue(runId, lane);
  }

  private async pump(): Promise<void> {
    if (this.isPumping) return;
    this.isPumping = true;
    for (let next = this.backlog.first(); next !== undefined && this.hasRoom(); next = this.backlog.first()) {
      const runId = next;
      // A look waits out an outage, or logs why the run cannot be read. The next scan finds it again.
      const run = await this.surroundings.context.runs.load(runId).catch(() => this.chores.lookAt(runId));
      if (!this.hasRoom()) break;
      this.backlog.delete(runId);
      if (run) this.consider(run, true);
    }
    this.isPumping = false;
  }

  private async scan(index: DueIndex): Promise<void> {
    const { chores, delegator, pusher } = this;
    const servers: Servers = {
      chores,
      delegator,
      pusher,
      isExecuting: (runId) => this.executions.has(runId),
      mayTakeFrom: (workerId) => this.mayTakeFrom(workerId),
      foundWaiting: (runId, agentCode, lane) => this.enqueueFound(runId, agentCode, lane),
    };
    if (this.own) await scanOwn(servers, this.own);
    else {
      await index.keepUp(this.draining.signal);
      const { runnable, hooks } = this.surroundings.catalog;
      const codes = [...runnable.keys(), ...(this.options.choresOnly ? [] : hooks.map(codeOfHook))];
      await scanIndex(servers, index, codes, this.draining.signal);
      this.backlog.endScan();
    }
    await this.pump();
  }
}
