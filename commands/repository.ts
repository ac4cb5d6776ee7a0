import { LRUCache } from 'lru-cache';
import { type StreamKind, streamName } from '../aggregates/identifiers.ts';
import type { Decided } from '../aggregates/machine.ts';
import { ok, type Result } from '../aggregates/refusal.ts';
import { type DomainEvent, type NewEvent, SCHEMA_VERSION, upcast } from '../aggregates/stored-event.ts';
import type { Ports } from './ports.ts';

export type Aggregate<State, Command, Event> = {
  kind: StreamKind;
  initial: State;
  evolve(state: State, event: Event): State;
  /** One that folds its events in order to decide gives that state too, and so spares a second fold. */
  decide(state: State, command: Command, at: string): Result<Event[] | Decided<State, Event>>;
  traceOf(state: State, command: Command): string;
  /** Fetches what `decide` will need for a state that was read from the store. */
  prepare?(state: State): Promise<unknown>;
  /** Of an aggregate that can be erased: whether the event replaces all that came before it. */
  isMarker?(event: DomainEvent): boolean;
  /** Whether it has ended, or waits for another agent. Thousands may be so, and only the latest few are cached. */
  isDormant?(state: State): boolean;
};

/** An observer must not throw. */
export type Observer<State, Event extends DomainEvent = DomainEvent> = {
  /**
   * Sees a state that is not durable yet, and may never be. By answering true it asks for a moment in which to send
   * further commands, which then share the append.
   */
  decided?(state: State): boolean;
  committed(state: State, id: string, before: State, events: readonly NewEvent<Event>[]): void;
};

/** `state` is durable, and includes whatever shared the append. No events means that the command was a repeat. */
export type Sent<State, Event> = { state: State; events: Event[] };

type Folded<State> = { state: State; version: number; size: number; lastEventId: string | null };

type Request<State, Command, Event> = {
  command: Command;
  isFirst: boolean;
  resolve(result: Result<Sent<State, Event>>): void;
  reject(error: unknown): void;
};

type Draft<State, Event extends DomainEvent> = {
  state: State;
  events: NewEvent<Event>[];
  decisions: (Result<Event[]> | { error: unknown })[];
};

const MAX_CACHED_STREAMS = 4096;
const MAX_DORMANT_STREAMS = 256;
/** No further command joins an append that has this many events. */
const FULL_APPEND_EVENTS = 512;
const EVENT_ID_LENGTH = 24;

/**
 * Loads, decides and appends. Commands to one stream take turns within the process, and those that are waiting share
 * one append. Across processes the expected version decides: the loser reloads and decides again.
 */
export class Repository<State, Command, Event extends DomainEvent> {
  private readonly cache: LRUCache<string, Folded<State>>;
  /** The cached streams that are dormant, oldest first. */
  private readonly dormant = new Set<string>();
  private readonly queues = new Map<string, Request<State, Command, Event>[]>();
  /** Stops following a cached stream, by id. */
  private readonly unwatchers = new Map<string, () => void>();
  private readonly observers = new Set<Observer<State, Event>>();

  constructor(
    private readonly aggregate: Aggregate<State, Command, Event>,
    private readonly ports: Omit<Ports, 'catalog'>,
    cacheBytes: number,
  ) {
    // A stream larger than the cache counts as half of it: refolding it for every command would be far worse.
    const sizeCalculation = ({ size }: Folded<State>): number =>
      Math.max(1, Math.min(size, Math.floor(cacheBytes / 2)));
    const dispose = (_folded: Folded<State>, id: string, reason: LRUCache.DisposeReason): void => {
      this.dormant.delete(id);
      if (reason === 'set') return;
      this.unwatchers.get(id)?.();
      this.unwatchers.delete(id);
    };
    this.cache = new LRUCache({ max: MAX_CACHED_STREAMS, maxSize: cacheBytes, sizeCalculation, dispose });
  }

  observe(observer: Observer<State, Event>): () => void {
    this.observers.add(observer);
    return () => this.observers.delete(observer);
  }

  /** The state with every event that any process has committed. */
  async load(id: string): Promise<State> {
    return (await this.refresh(id)).state;
  }

  /** A durable state of this version or a later one. It spares the read if this process has such a state. */
  async loadAtLeast(id: string, version: number): Promise<State> {
    const known = this.cache.get(id);
    return known && known.version >= version ? known.state : this.load(id);
  }

  send(id: string, command: Command): Promise<Result<Sent<State, Event>>> {
    return this.enqueue(id, command, false);
  }

  /** For a stream that is expected to be empty, which spares reading it. If it is not, the append conflicts. */
  sendFirst(id: string, command: Command): Promise<Result<Sent<State, Event>>> {
    return this.enqueue(id, command, true);
  }

  private enqueue(id: string, command: Command, isFirst: boolean): Promise<Result<Sent<State, Event>>> {
    return new Promise((resolve, reject) => {
      const waiting = this.queues.get(id);
      if (waiting) waiting.push({ command, isFirst, resolve, reject });
      else void this.drain(id, [{ command, isFirst, resolve, reject }]);
    });
  }

  private empty(): Folded<State> {
    return { state: this.aggregate.initial, version: 0, size: 0, lastEventId: null };
  }

  private remember(id: string, folded: Folded<State>): void {
    if (folded.version <= (this.cache.peek(id)?.version ?? 0)) return;
    this.cache.set(id, folded);
    if (this.aggregate.isDormant?.(folded.state) && this.dormant.add(id).size > MAX_DORMANT_STREAMS) {
      const [oldest = id] = this.dormant;
      this.cache.delete(oldest);
    }
    if (this.aggregate.isMarker && !this.unwatchers.has(id)) this.unwatchers.set(id, this.followErasure(id));
  }

  private watchErasure(id: string, erased: (version: number) => void): () => void {
    const { aggregate, ports } = this;
    if (!aggregate.isMarker) return () => {};
    return ports.signals.watch(streamName(aggregate.kind, id), (version, event) => {
      if (event && aggregate.isMarker?.(event)) erased(version);
    });
  }

  /** Follows what other processes erase, so that the text does not stay in this one's memory. */
  private followErasure(id: string): () => void {
    let announced = 0;
    let isReading = false;
    const isBehind = (): boolean => (this.cache.peek(id)?.version ?? announced) < announced;
    const catchUp = async (): Promise<void> => {
      isReading = true;
      try {
        const wanted = announced;
        await this.refresh(id);
        isReading = false;
        if (announced > wanted && isBehind()) await catchUp();
      } catch {
        // Whoever next needs the state will meet the same fault, and report it.
        this.cache.delete(id);
      }
    };
    return this.watchErasure(id, (version) => {
      announced = Math.max(announced, version);
      if (!isReading && isBehind()) void catchUp();
    });
  }

  /** A read may be overtaken by an erasure, which then finds nothing cached to follow. */
  private async refresh(id: string): Promise<Folded<State>> {
    const known = this.cache.get(id) ?? this.empty();
    let erasedAt = 0;
    const unwatch = this.watchErasure(id, (version) => {
      erasedAt = version;
    });
    try {
      const folded = await this.readOn(id, known);
      if (folded !== known && folded.version >= erasedAt) this.remember(id, folded);
      return folded;
    } finally {
      unwatch();
    }
  }

  private async readOn(id: string, known: Folded<State>): Promise<Folded<State>> {
    const { aggregate } = this;
    const unread = await this.ports.store.read(streamName(aggregate.kind, id), known.version);
    // What is before a marker may be partly deleted, and must not be folded.
    const markerIndex = unread.findLastIndex(({ event }) => aggregate.isMarker?.(event));
    let folded = markerIndex === -1 ? known : { ...known, size: 0 };
    for (const stored of unread.slice(Math.max(markerIndex, 0))) {
      const state = aggregate.evolve(folded.state, upcast(stored));
      folded = { state, version: stored.version, size: folded.size + stored.size, lastEventId: stored.id };
    }
    if (folded !== known) await aggregate.prepare?.(folded.state);
    return folded;
  }

  private async drain(id: string, queue: Request<State, Command, Event>[]): Promise<void> {
    this.queues.set(id, queue);
    // Observers must never be called from within their own `send`.
    await undefined;
    while (queue.length > 0) {
      const batch = queue.splice(0, 1);
      try {
        const { state, decisions } = await this.commit(id, batch, queue);
        for (const [index, decision] of decisions.entries()) {
          if ('error' in decision) batch[index]?.reject(decision.error);
          else batch[index]?.resolve(decision.ok ? ok({ state, events: decision.value }) : decision);
        }
      } catch (error) {
        for (const request of batch) request.reject(error);
      }
    }
    this.queues.delete(id);
  }

  private async commit(
    id: string,
    batch: Request<State, Command, Event>[],
    queue: Request<State, Command, Event>[],
  ): Promise<Draft<State, Event>> {
    const stream = streamName(this.aggregate.kind, id);
    let base = this.cache.get(id) ?? (batch[0]?.isFirst ? this.empty() : await this.refresh(id));
    for (;;) {
      const draft = await this.decideAll(base, batch, queue);
      const { state, events } = draft;
      const appended = events.length > 0 ? await this.ports.store.append(stream, base.version, events) : undefined;
      if (appended?.ok) {
        const version = base.version + events.length;
        this.remember(id, { state, version, size: base.size + appended.size, lastEventId: events.at(-1)?.id ?? null });
        for (const observer of this.observers) observer.committed(state, id, base.state, events);
        this.ports.signals.announce(stream, version);
        return draft;
      }
      // With nothing to append, no expected version has checked that the cached state was the latest.
      const latest = await this.refresh(id);
      if (!appended && latest.version === base.version) return draft;
      if (latest.version === base.version) throw new Error(`The store holds fewer events of ${stream} than it did.`);
      base = latest;
    }
  }

  /** Decides the batch, and moves commands into it from the queue for as long as they keep coming. */
  private async decideAll(
    base: Folded<State>,
    batch: Request<State, Command, Event>[],
    queue: Request<State, Command, Event>[],
  ): Promise<Draft<State, Event>> {
    const draft: Draft<State, Event> = { state: base.state, events: [], decisions: [] };
    let shown = base.state;
    for (let request = batch[0]; request; request = batch[draft.decisions.length]) {
      this.decideOne(draft, request.command, base.lastEventId);
      if (draft.decisions.length < batch.length || draft.events.length >= FULL_APPEND_EVENTS) continue;
      if (queue.length === 0 && draft.state !== shown) {
        shown = draft.state;
        const wantsTime = [...this.observers].map((observer) => observer.decided?.(shown)).includes(true);
        if (wantsTime && queue.length === 0) await this.ports.timers.idle();
      }
      batch.push(...queue.splice(0, 1));
    }
    return draft;
  }

  private fold(before: State, events: Event[]): Decided<State, Event> {
    return { events, state: events.reduce((state, event) => this.aggregate.evolve(state, event), before) };
  }

  private decideOne(draft: Draft<State, Event>, command: Command, lastEventId: string | null): void {
    const { aggregate, ports } = this;
    try {
      const decision = aggregate.decide(draft.state, command, ports.clock.now());
      if (!decision.ok) return void draft.decisions.push(decision);
      const { events, state } = Array.isArray(decision.value) ? this.fold(draft.state, decision.value) : decision.value;
      draft.state = state;
      const causationId = draft.events.at(-1)?.id ?? lastEventId;
      const correlationId = aggregate.traceOf(state, command);
      for (const event of events) {
        const id = ports.ids.hex(EVENT_ID_LENGTH);
        draft.events.push({ id, schemaVersion: SCHEMA_VERSION, correlationId, causationId, event });
      }
      draft.decisions.push(ok(events));
    } catch (error) {
      // A bug in one decision must not fail the commands beside it.
      draft.decisions.push({ error });
    }
  }
}
