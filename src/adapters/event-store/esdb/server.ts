import { WrongExpectedVersionError } from '@eventstore/db-client';
import { unpackToCommandError } from '@eventstore/db-client/dist/streams/appendToStream/unpackError.js';
import type { ReadReq } from '@eventstore/db-client/generated/streams_pb.js';
import type { Address } from './address.ts';
import { type Connection, connect } from './connection.ts';
import {
  appendRequest,
  logRequest,
  type ProposedEvent,
  type RecordedEvent,
  recordedEventIn,
  streamRequest,
  subscriptionRequest,
} from './messages.ts';
import { leaderNamedBy, Silence, unavailable } from './outage.ts';

/** A connection, and the number of calls that are using it. */
type Line = { connection: Promise<Connection>; calls: number };
type Work<Value> = (connection: Connection, heard: () => void, signal: AbortSignal) => Promise<Value>;

/** The leader of an EventStoreDB. Every call that fails or hangs rejects with StoreUnavailable. */
export class Server {
  #line: Line | undefined;

  constructor(private readonly address: Address) {}

  /** False if the stream is not at the expected revision. The same ids at the same revision succeed, and add nothing. */
  append(stream: string, expected: number | 'any', events: readonly ProposedEvent[]): Promise<boolean> {
    return this.#call(async (connection) => {
      const status = (await connection.append(appendRequest(stream, expected, events))).getError();
      if (!status) return true;
      const error = unpackToCommandError(status, stream);
      if (error instanceof WrongExpectedVersionError) return false;
      throw error;
    });
  }

  read(stream: string, fromRevision: number, count: number): Promise<RecordedEvent[]> {
    return this.#call(collect(streamRequest(stream, fromRevision, count)));
  }

  async last(stream: string): Promise<RecordedEvent | undefined> {
    return (await this.#call(collect(streamRequest(stream, 'end', 1))))[0];
  }

  /** The last event of `$all`, whoever wrote it. */
  async lastOfAll(): Promise<RecordedEvent | undefined> {
    return (await this.#call(collect(logRequest('end', 1))))[0];
  }

  /** A filtered read of `$all`. It is silent while the server passes over other events, however long that takes. */
  search(request: ReadReq, isLast?: (event: RecordedEvent) => boolean): Promise<RecordedEvent[]> {
    return this.#call(collect(request, isLast), () => true);
  }

  /** Calls back once the subscription stands, and for each event after that, until it is dropped. */
  subscribe(prefix: string, listener: () => void, stop: AbortSignal): Promise<void> {
    let isConfirmed = false;
    const follow: Work<void> = (connection, heard, signal) =>
      connection.read(
        subscriptionRequest(prefix),
        (response) => {
          heard();
          isConfirmed = true;
          if (response.hasConfirmation() || response.hasEvent()) listener();
          return true;
        },
        signal,
      );
    return this.#call(follow, () => isConfirmed, stop);
  }

  close(): void {
    if (this.#line) this.#retire(this.#line);
  }

  async #call<Value>(work: Work<Value>, mayBeQuiet = () => false, stop?: AbortSignal): Promise<Value> {
    try {
      return await this.#attempt(work, mayBeQuiet, stop).catch((error) => {
        const leader = leaderNamedBy(error);
        if (!leader) throw error;
        this.#line ??= this.#open(leader);
        return this.#attempt(work, mayBeQuiet, stop);
      });
    } catch (error) {
      throw unavailable(error as Error);
    }
  }

  async #attempt<Value>(work: Work<Value>, mayBeQuiet: () => boolean, stop?: AbortSignal): Promise<Value> {
    stop?.throwIfAborted();
    this.#line ??= this.#open();
    const line = this.#line;
    const abandon = new AbortController();
    const onStop = (): void => abandon.abort();
    stop?.addEventListener('abort', onStop);
    const timer = setTimeout(() => {
      if (!mayBeQuiet() || line !== this.#line) return abandon.abort(new Silence());
      // A call that has nothing to say goes on for as long as its connection answers others.
      this.last(`${this.address.prefix}:ping`).then(heard, (error) => abandon.abort(error));
    }, this.address.deadlineMs);
    // It does nothing to a timer that has been cleared.
    const heard = (): void => void timer.refresh();
    line.calls += 1;
    try {
      return await new Promise<Value>((resolve, reject) => {
        abandon.signal.addEventListener('abort', () => reject(abandon.signal.reason));
        line.connection.then((connection) => work(connection, heard, abandon.signal)).then(resolve, reject);
      });
    } catch (error) {
      // The next call starts afresh, and so looks for the leader again.
      if (line === this.#line) this.#line = undefined;
      throw error;
    } finally {
      clearTimeout(timer);
      stop?.removeEventListener('abort', onStop);
      line.calls -= 1;
      if (line !== this.#line) this.#retire(line);
    }
  }

  #open(leader?: string): Line {
    return { connection: connect(this.address.newClient(leader)), calls: 0 };
  }

  /** The last call to leave closes it. */
  #retire(line: Line): void {
    if (line === this.#line) this.#line = undefined;
    if (line.calls === 0) line.connection.then((connection) => connection.close()).catch(() => {});
  }
}

/** A stream that does not exist gives no events. */
const collect =
  (request: ReadReq, isLast?: (event: RecordedEvent) => boolean): Work<RecordedEvent[]> =>
  async (connection, heard, signal) => {
    const events: RecordedEvent[] = [];
    await connection.read(
      request,
      (response) => {
        heard();
        const event = recordedEventIn(response);
        if (event) events.push(event);
        return !(event && isLast?.(event));
      },
      signal,
    );
    return events;
  };
