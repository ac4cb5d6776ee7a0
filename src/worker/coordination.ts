export type Heartbeat = {
  workerId: string;
  /** Rises with each beat. Others watch it change, so no two clocks are ever compared. */
  count: number;
  leaseMs: number;
  /** The definitions that it has, in its own words. Null while it takes no work from others. */
  offer: string | null;
};

/** A stream that is owed something. */
export type DueEntry = {
  stream: string;
  /** Milliseconds since the epoch. */
  dueAtMs: number;
  /** The agent whose code the work needs, or null if any worker can do it. */
  agentCode: string | null;
  claimedBy: string | null;
  /** Of a run that wants a slot: the line that it waits in. */
  lane?: string | null;
};

export type DueQuery = {
  nowMs: number;
  /** Entries for other agents are left out. */
  agentCodes: readonly string[];
  /** The last entry of the page before. */
  after?: Pick<DueEntry, 'dueAtMs' | 'stream'>;
  limit: number;
};

/** What workers share besides the log. All of it can be lost: heartbeats come back, and the index is refolded. */
export interface Coordination {
  /** Raises the worker's count, and gives every worker's heartbeat as it stands after that. */
  beat(workerId: string, leaseMs: number, offer?: string | null): Promise<Heartbeat[]>;
  forget(workerId: string): Promise<void>;
  /** How far the index of what is due has read the log, in the index's own words. */
  checkpoint(): Promise<string | null>;
  /** Changes the index and its checkpoint together, if the checkpoint is still `from`. Says whether it was. */
  advance(from: string | null, to: string, due: readonly DueEntry[], settled: readonly string[]): Promise<boolean>;
  /** Entries due by now, ordered by time and then by stream. */
  listDue(query: DueQuery): Promise<DueEntry[]>;
}
