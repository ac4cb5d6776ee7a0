import type { RouteEndpoint } from '../aggregates/agent/route.ts';
import type { Definition } from '../aggregates/definition/definition.ts';
import type { Json, JsonObject } from '../aggregates/json.ts';
import type { McpServer } from '../aggregates/mcp-server/state.ts';
import type { FieldProblem, Result } from '../aggregates/refusal.ts';
import type { Origin } from '../aggregates/run/events.ts';
import type { HookName } from '../aggregates/run/hook-events.ts';
import type { DomainEvent, NewEvent, StoredEvent } from '../aggregates/stored-event.ts';
import type { Trigger } from '../aggregates/trigger/trigger.ts';

/** `size` is the length of the appended events' JSON. */
export type AppendResult = { ok: true; size: number } | { ok: false; conflict: true };

/** Thrown by a store that cannot be written or reached. Its message is safe to show to a client. */
export class StoreUnavailable extends Error {
  override readonly name = 'StoreUnavailable';
}

export interface EventStore {
  /**
   * Adds the events, all or none, if the stream is at `expectedVersion` (0 for a new one), and resolves once they are
   * on disk. The same events sent again succeed and add nothing, because a commit's answer can be lost.
   */
  append(stream: string, expectedVersion: number, events: readonly NewEvent[]): Promise<AppendResult>;
  /** The stream's events after `afterVersion`, in order. */
  read(stream: string, afterVersion: number, limit?: number): Promise<StoredEvent[]>;
  /**
   * Deletes the stream's events before `version`, and their chunks, for good. The rest keep their versions and
   * positions. The event at `version` must exist, and it may be asked again.
   */
  eraseBefore(stream: string, version: number): Promise<void>;
}

export interface Clock {
  /** The time of day, in ISO 8601 and UTC. */
  now(): string;
  /** Milliseconds on a clock that never jumps. */
  monotonicMs(): number;
}

export interface Timers {
  /** Calls back after the delay, however long. Gives a function that cancels. */
  after(delayMs: number, callback: () => void): () => void;
  /** Resolves once all the work that can go on without waiting has done so. */
  idle(): Promise<void>;
}

export interface Ids {
  uuid(): string;
  /** Random hexadecimal digits. */
  hex(length: number): string;
}

export type ModelChoice = { provider?: string; model?: string };

export type CatalogEntry = {
  definition: Definition;
  checksum: string;
  /** Marks an agent of refold's own, which no caller can name. */
  builtIn?: true;
  /** Of a workflow that was saved over REST. */
  workflowVersion?: number;
  /** Of such a workflow, which `Catalog.checkModel` does not know by its code. */
  checkModel?(choice: ModelChoice): Result<unknown>;
  /** Of a flow that has an input schema. It never throws. */
  parseInput?(input: Json): Promise<{ value: Json; problems?: undefined } | { problems: FieldProblem[] }>;
};

/** An outside agent that the app's code lists. */
export type RemoteEntry = {
  agentCode: string;
  description: string;
  scopes: string[];
  capabilities: string[];
  endpoint: RouteEndpoint;
};

/** Today's code. `findAgent` lays its agents over the stored ones. */
export interface Catalog {
  /** What the app calls this version of itself. */
  readonly release?: string | undefined;
  find(agentCode: string): CatalogEntry | undefined;
  /** The app's own agents. */
  published(): CatalogEntry[];
  /** By code. */
  readonly remotes: ReadonlyMap<string, RemoteEntry>;
  /** Whether the app's own `services` have one of this name. */
  listsService(name: string): boolean;
  /** What a stored workflow is with today's services and these servers, or all that is wrong with it. */
  compile(agentCode: string, source: JsonObject, servers: readonly McpServer[]): Result<CatalogEntry>;
  /** What starts the app's flows by themselves, in the order of their names. */
  triggers(): readonly Trigger[];
  /** The app's hooks, if the run is the app's. */
  hooksFor?(origin: Origin): readonly HookName[];
  /** What today's schema finds wrong with a tool's input. Empty also when this process lacks the tool. */
  checkToolInput(agentCode: string, toolName: string, input: Json): Promise<FieldProblem[]>;
  /** Whether a run could use the model that its caller asks for. */
  checkModel(agentCode: string, choice: ModelChoice): Result<unknown>;
}

/** Who is following which stream. A version may be told more than once. */
export interface StreamSignals {
  /** What is read from the log comes with its event. */
  announce(stream: string, version: number, event?: DomainEvent): void;
  /** Gives a function that stops watching. */
  watch(stream: string, listener: (version: number, event?: DomainEvent) => void): () => void;
}

export type Ports = {
  store: EventStore;
  signals: StreamSignals;
  clock: Clock;
  timers: Timers;
  ids: Ids;
  catalog: Catalog;
};
