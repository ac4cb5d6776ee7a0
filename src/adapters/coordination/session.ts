/** One for the heartbeat and one for the index, so that neither waits for the other. */
export const CONNECTIONS = 2;
/** The server ends a session that is silent for this long in a transaction, so a frozen worker cannot keep a lock. */
export const STALL_SECONDS = 8;

/** One connection. A `?` in a statement stands for a value. */
export type Session = {
  select<Row>(text: string, values?: unknown[]): Promise<Row[]>;
  /** Gives the number of rows that it matched. */
  run(text: string, values?: unknown[]): Promise<number>;
  release(): void;
  destroy(): void;
};

/** What differs between database servers. */
export type Server = {
  connect(): Promise<Session>;
  close(): Promise<void>;
  missingTableCode: string;
  /** Create whichever tables are missing. Several processes may run them at once. */
  create: readonly string[];
  begin: string;
  /** Adds the heartbeat of a worker id and a lease, or raises its count. */
  beat: string;
  /** Adds the checkpoint's row with a position, unless it is there. */
  firstCheckpoint: string;
  /** Adds a nonce with its time, unless it is there. */
  spendNonce: string;
};
