import type { EventStoreDBClient } from '@eventstore/db-client';
import service, { type StreamsClient } from '@eventstore/db-client/generated/streams_grpc_pb.js';
import type { BatchAppendReq, BatchAppendResp, ReadReq, ReadResp } from '@eventstore/db-client/generated/streams_pb.js';

export type Connection = {
  append(request: BatchAppendReq): Promise<BatchAppendResp>;
  /** Resolves when the answer ends, or when `take` gives false. */
  read(request: ReadReq, take: (response: ReadResp) => boolean, signal: AbortSignal): Promise<void>;
  close(): void;
};

/** What the client keeps for its own commands. */
type Internals = {
  getChannel(): Promise<ReturnType<StreamsClient['getChannel']>>;
  callArguments(
    options: { requiresLeader: boolean },
    callOptions: { deadline: number },
  ): Parameters<StreamsClient['batchAppend']>;
};

type Waiting = { resolve(response: BatchAppendResp): void; reject(error: unknown): void };

/**
 * The client finds the node and brings TLS and the login. The calls go through its generated service, because its own
 * commands cannot filter a read of `$all`, and fail the appends of every connection in the process when one breaks.
 */
export async function connect(client: EventStoreDBClient): Promise<Connection> {
  const internals = client as unknown as Internals;
  const channelOverride = await internals.getChannel();
  const streams = new service.StreamsClient('', undefined as never, { channelOverride });
  // A follower may lag, and a read must show what was just appended.
  const callArguments = () => internals.callArguments({ requiresLeader: true }, { deadline: Infinity });
  const waiting = new Map<string | undefined, Waiting>();
  let appends: ReturnType<StreamsClient['batchAppend']> | undefined;

  function openAppends(): NonNullable<typeof appends> {
    const call = streams.batchAppend(...callArguments());
    function fail(error: Error): void {
      if (appends !== call) return;
      appends = undefined;
      for (const { reject } of waiting.values()) reject(error);
      waiting.clear();
    }
    call.on('data', (response: BatchAppendResp) => {
      const id = response.getCorrelationId()?.getString();
      waiting.get(id)?.resolve(response);
      waiting.delete(id);
    });
    return call.on('error', fail).on('end', () => fail(new Error('The server ended the call.')));
  }

  return {
    append: (request) =>
      new Promise((resolve, reject) => {
        appends ??= openAppends();
        waiting.set(request.getCorrelationId()?.getString(), { resolve, reject });
        appends.write(request);
      }),
    async read(request, take, signal) {
      signal.throwIfAborted();
      const call = streams.read(request, ...callArguments());
      // A cancellation is reported as an error, after the loop has stopped listening.
      call.on('error', () => {});
      signal.addEventListener('abort', () => call.cancel());
      try {
        for await (const response of call) if (!take(response)) return;
      } finally {
        call.cancel();
      }
    },
    close() {
      appends?.cancel();
      streams.close();
    },
  };
}
