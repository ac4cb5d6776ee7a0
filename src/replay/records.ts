import { LRUCache } from 'lru-cache';
import type { Definition } from '../../aggregates/definition/definition.ts';
import type { DefinitionStored } from '../../aggregates/definition/stream.ts';
import { ChosenId, streamName } from '../../aggregates/identifiers.ts';
import { erases } from '../../aggregates/run/erasure.ts';
import type { EventOf, RunEvent } from '../../aggregates/run/events.ts';
import { type StoredEvent, upcast } from '../../aggregates/stored-event.ts';
import type { ThreadEvent } from '../../aggregates/thread/events.ts';
import { evolve as evolveThread, initial as noThread, type Thread } from '../../aggregates/thread/state.ts';

/** An event store, or a fixture. A replay needs nothing else of either. */
export type Streams = { read(stream: string, afterVersion: number): Promise<StoredEvent[]> };

/** One run as it was recorded. `thread` is the one that its models were shown. */
export type Recording = { created: EventOf<'RunCreated'>; events: RunEvent[]; definition: Definition; thread?: Thread };

type Cached = { thread: Thread; size: number };

const THREAD_CACHE_BYTES = 4 * 1024 * 1024;
const MAX_DEFINITIONS = 256;

/** Reads runs with all that they rest on. What it remembers is bounded, however many it reads. */
export class Records {
  private readonly definitions = new LRUCache<string, Definition>({ max: MAX_DEFINITIONS });
  private readonly threads = new LRUCache<string, Cached>({
    maxSize: THREAD_CACHE_BYTES,
    // One that outgrows the cache is kept alone, or it would be folded again for each of its turns.
    sizeCalculation: ({ size }) => Math.min(size + 1, THREAD_CACHE_BYTES),
  });

  constructor(readonly streams: Streams) {}

  /** Undefined if there is no such run, or it is erased. */
  async find(runId: string): Promise<Recording | undefined> {
    if (!ChosenId.safeParse(runId).success) return undefined;
    const events = (await this.streams.read(streamName('run', runId), 0)).map(upcast<RunEvent>);
    const [created] = events;
    if (created?.type === 'RunAliased') return this.find(created.aliasOf);
    if (created?.type !== 'RunCreated' || events.some(erases)) return undefined;
    const threadId = events.some(({ type }) => type === 'TurnTaken') ? created.threadId : created.history?.threadId;
    const thread = threadId === undefined ? undefined : await this.threadOf(threadId);
    if (thread?.remains) return undefined;
    return { created, events, thread, definition: await this.definitionOf(created.definitionChecksum) };
  }

  /** The runs of its deferred calls and of the local agents that it asked, one at a time. */
  async *subRunsOf({ created, events }: Recording): AsyncGenerator<Recording> {
    const named = new Map<string, string | undefined>();
    for (const event of events) {
      if (event.type === 'CallDeferred') named.set(event.runId, undefined);
      if (event.type === 'DelegationReported' && event.taskId) named.set(event.taskId, event.delegationId);
    }
    for (const [runId, delegationId] of named) {
      const child = await this.find(runId);
      // A peer chooses its task's id, and could name any run here.
      const isOwn = delegationId
        ? child?.created.delegatedBy?.delegationId === delegationId
        : child?.created.parentRunId === created.runId;
      if (child && isOwn) yield child;
    }
  }

  private async definitionOf(checksum: string): Promise<Definition> {
    const known = this.definitions.get(checksum);
    if (known) return known;
    const [stored] = await this.streams.read(streamName('definition', checksum), 0);
    if (!stored) throw new Error(`The record lacks the definition ${checksum}.`);
    const definition = upcast<DefinitionStored>(stored).content;
    this.definitions.set(checksum, definition);
    return definition;
  }

  private async threadOf(threadId: string): Promise<Thread> {
    let { thread, size } = this.threads.get(threadId) ?? { thread: noThread, size: 0 };
    for (const stored of await this.streams.read(streamName('thread', threadId), thread.version)) {
      thread = evolveThread(thread, upcast<ThreadEvent>(stored));
      size += stored.size;
    }
    this.threads.set(threadId, { thread, size });
    return thread;
  }
}
