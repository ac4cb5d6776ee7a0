import { due as dueOfDelegation } from '../../aggregates/delegation/due.ts';
import type { Delegation } from '../../aggregates/delegation/state.ts';
import { idInStream } from '../../aggregates/identifiers.ts';
import { catalogKeyOf } from '../../aggregates/run/catalog-key.ts';
import { due as dueOfRun } from '../../aggregates/run/due.ts';
import type { RunEvent } from '../../aggregates/run/events.ts';
import { slicesOf } from '../../aggregates/slices.ts';
import type { Position } from '../../aggregates/stored-event.ts';
import { due as dueOfThread } from '../../aggregates/thread/due.ts';
import type { Context } from '../../commands/context.ts';
import { StoreUnavailable } from '../../commands/ports.ts';
import { missedGrant } from '../../commands/turns.ts';
import type { EventLog, Tip } from '../../projections/ports.ts';
import { laneOf } from './backlog.ts';
import type { Coordination, DueEntry } from './coordination.ts';
import { hookEntriesNamed, hookEntriesOf } from './due-hooks.ts';
import { webhooksAfter } from './due-webhooks.ts';

const PAGE_EVENTS = 3000;
const STRIDE = { pages: 32, streams: 3000 };
/** On a busy process each answer waits a turn of the event loop, so reading one by one would fall behind the log. */
const STREAMS_AT_ONCE = 16;
const PAGE_ENTRIES = 500;
const SETTLING: readonly string[] = ['RunEnded', 'RunAliased', 'RunPurged'] satisfies RunEvent['type'][];

/** It names its event, which tells this log from one that was put in its place. */
type Checkpoint = [position: Position, stream: string, version: number, eventId: string];

const START = '';

const positionIn = (checkpoint: string | null): Position | null =>
  checkpoint ? (JSON.parse(checkpoint) as Checkpoint)[0] : null;

/** A request that is under way is its worker's, until that has died. */
function entryOfDelegation(delegation: Delegation, now: DueEntry): DueEntry | undefined {
  const owed = dueOfDelegation(delegation);
  if (!owed?.exchange || owed.inform || owed.purgeBefore !== undefined) return owed && now;
  const { exchange, expiresAt = exchange.at } = owed;
  if (exchange.claimedBy !== null) return { ...now, claimedBy: exchange.claimedBy };
  return { ...now, dueAtMs: Math.min(Date.parse(exchange.at), Date.parse(expiresAt)) };
}

/** The streams that are owed something, folded from the log up to a checkpoint. It is how work is found after a crash. */
export class DueIndex {
  private isChecked = false;
  /** The last checkpoint that this worker wrote, or set out from. */
  private own: string | undefined;
  /** Another's, which was behind the log at the last look. */
  private lagging: string | null | undefined;

  constructor(
    private readonly context: Context,
    private readonly log: EventLog,
    private readonly coordination: Coordination,
  ) {}

  /** Folding every run is costly, so it is left to the worker that did it last, unless that one has stood still. */
  async keepUp(signal: AbortSignal): Promise<void> {
    if (!this.isChecked) return this.catchUp(signal);
    const checkpoint = await this.coordination.checkpoint();
    if (checkpoint === this.own || checkpoint === this.lagging || !checkpoint) return this.catchUp(signal);
    this.lagging = (positionIn(checkpoint) ?? '') < ((await this.log.head()) ?? '') ? checkpoint : undefined;
  }

  /** Reads the log up to where it stands now. Several workers may do so at once: the checkpoint lets one win. */
  async catchUp(signal: AbortSignal): Promise<void> {
    const head = (await this.log.head()) ?? '';
    let from = await this.coordination.checkpoint();
    if (!this.isChecked && from && !(await this.isInLog(from))) {
      await this.coordination.advance(from, START, [], []);
      from = await this.coordination.checkpoint();
    }
    this.isChecked = true;
    this.own = from ?? undefined;
    while ((positionIn(from) ?? '') < head && !signal.aborted) {
      const tips = await this.tipsOfStride(positionIn(from), head);
      const end = tips.at(-1);
      if (!end) return;
      const to = JSON.stringify([end.position, end.stream, end.version, end.id] satisfies Checkpoint);
      const due: DueEntry[] = [];
      const settled: string[] = [];
      const sort = async (last: Tip): Promise<void> => {
        if (idInStream('webhooks', last.stream) !== undefined) return;
        const entry = await this.entryAfter(last);
        if (entry) due.push(entry);
        else settled.push(last.stream);
        const hooks = await this.hooksAfter(last);
        if (hooks) due.push(...hooks.due);
        if (hooks) settled.push(...hooks.settled);
      };
      for (const slice of slicesOf(tips, STREAMS_AT_ONCE)) await Promise.all(slice.map(sort));
      for (const { stream, dueAt } of await webhooksAfter(this.context, this.log, tips)) {
        if (dueAt) due.push({ stream, dueAtMs: Date.parse(dueAt), agentCode: null, claimedBy: null });
        else settled.push(stream);
      }
      const isOwn = await this.coordination.advance(from, to, due, settled);
      if (isOwn) this.own = to;
      from = isOwn ? to : await this.coordination.checkpoint();
      await this.context.timers.idle();
    }
  }

  async *entries(agentCodes: readonly string[]): AsyncGenerator<DueEntry> {
    const nowMs = Date.parse(this.context.clock.now());
    for (let after: DueEntry | undefined; ; ) {
      const page = await this.coordination.listDue({ nowMs, agentCodes, after, limit: PAGE_ENTRIES });
      yield* page;
      if (page.length < PAGE_ENTRIES) return;
      after = page.at(-1);
      // A long backlog must not keep the heartbeat waiting.
      await this.context.timers.idle();
    }
  }

  /** A run that is under way at the last event read must be folded, so one checkpoint covers many pages. */
  private async tipsOfStride(from: Position | null, head: Position): Promise<Tip[]> {
    const tips = new Map<string, Tip>();
    let reached = from;
    for (let pages = 0; pages < STRIDE.pages && tips.size < STRIDE.streams && (reached ?? '') < head; pages++) {
      if (pages > 0) await this.context.timers.idle();
      const page = await this.log.readTips(reached, PAGE_EVENTS);
      for (const tip of page) {
        // The map stays in the order of the log.
        tips.delete(tip.stream);
        tips.set(tip.stream, tip);
      }
      reached = page.at(-1)?.position ?? head;
    }
    return [...tips.values()];
  }

  private async isInLog(checkpoint: string): Promise<boolean> {
    const [position, stream, version, eventId] = JSON.parse(checkpoint) as Checkpoint;
    const [event] = await this.log.read(stream, version - 1, 1);
    if (event?.version === version) return event.id === eventId && event.position === position;
    // It may have been erased, and its stream then begins later.
    return event !== undefined && event.position > position;
  }

  /** A run that ends while it owes a hook says so in a further event, so one that ends last is never read. */
  private async hooksAfter({ stream, version, type }: Tip): Promise<ReturnType<typeof hookEntriesOf> | undefined> {
    const runId = idInStream('run', stream);
    if (runId === undefined) return undefined;
    if (type === 'RunPurged') return { due: [], settled: hookEntriesNamed(runId) };
    if (SETTLING.includes(type)) return undefined;
    try {
      return hookEntriesOf(await this.context.runs.loadAtLeast(runId, version));
    } catch (error) {
      if (error instanceof StoreUnavailable) throw error;
      return undefined;
    }
  }

  /** The state that is used may be ahead of the page. That is safe, because its later events are still to be read. */
  private async entryAfter({ stream, version, type, atMs }: Tip): Promise<DueEntry | undefined> {
    if (SETTLING.includes(type)) return undefined;
    const { runs, threads, delegations, clock } = this.context;
    // Never in the future, whatever the clock of the worker that wrote the event said.
    const dueAtMs = Math.min(atMs, Date.parse(clock.now()));
    const forAnyone = { stream, dueAtMs, agentCode: null, claimedBy: null };
    try {
      const delegationId = idInStream('delegation', stream);
      if (delegationId !== undefined) return entryOfDelegation(await delegations.load(delegationId), forAnyone);
      const threadId = idInStream('thread', stream);
      if (threadId !== undefined) {
        const thread = await threads.load(threadId);
        return dueOfThread(thread) || (await missedGrant(this.context, thread)) ? forAnyone : undefined;
      }
      const runId = idInStream('run', stream);
      const run = runId === undefined ? undefined : await runs.loadAtLeast(runId, version);
      if (run?.turn === 'awaited' && run.origin.threadId !== undefined) {
        if ((await threads.load(run.origin.threadId)).holder === run.id) return forAnyone;
      }
      const owed = run && dueOfRun(run);
      if (!run || !owed) return undefined;
      if (owed.work)
        return { ...forAnyone, agentCode: catalogKeyOf(run.origin), claimedBy: run.workerId, lane: laneOf(run) };
      return owed.expiresAt === undefined || owed.errands || owed.handOver
        ? forAnyone
        : { ...forAnyone, dueAtMs: Date.parse(owed.expiresAt) };
    } catch (error) {
      if (error instanceof StoreUnavailable) throw error;
      // A stream that this refold cannot fold must not hold up the others. Whoever tries it will say why.
      return forAnyone;
    }
  }
}
