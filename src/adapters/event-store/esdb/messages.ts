import { randomUUID } from 'node:crypto';
import shared from '@eventstore/db-client/generated/shared_pb.js';
import streams, {
  type BatchAppendReq,
  type ReadReq,
  type ReadResp,
} from '@eventstore/db-client/generated/streams_pb.js';
import type { Position } from '../../../../aggregates/stored-event.ts';

/** The revision of a stream that has no events. The first event's is 0. */
export const NO_STREAM = -1;

export type ProposedEvent = { id: string; type: string; isJson: boolean; data: Buffer; metadata: Buffer };
export type RecordedEvent = { stream: string; revision: number; position: Position; data: Buffer; metadata: Buffer };

const { Options } = streams.ReadReq;
/** A position is a commit and a prepare offset, of 64 bits each, in hexadecimal. */
const DIGITS = 16;
/** How many events the server looks at in one step of a filtered read. */
const SEARCH_WINDOW = 4096;

const empty = () => new shared.Empty();
const uuid = (id: string) => new shared.UUID().setString(id);
const identifier = (stream: string) => new shared.StreamIdentifier().setStreamName(Buffer.from(stream));
const asBuffer = (bytes: Uint8Array): Buffer => Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);

export const jsonEvent = (type: string, data: object): ProposedEvent => ({
  id: randomUUID(),
  type,
  isJson: true,
  data: Buffer.from(JSON.stringify(data)),
  metadata: Buffer.alloc(0),
});

/** All in one message, so that a call that breaks off cannot leave the server with only some of the events. */
export function appendRequest(
  stream: string,
  expected: number | 'any',
  events: readonly ProposedEvent[],
): BatchAppendReq {
  const options = new streams.BatchAppendReq.Options().setStreamIdentifier(identifier(stream));
  if (expected === 'any') options.setAny(empty());
  else if (expected === NO_STREAM) options.setNoStream(empty());
  else options.setStreamPosition(String(expected));
  const request = new streams.BatchAppendReq().setCorrelationId(uuid(randomUUID())).setOptions(options);
  for (const { id, type, isJson, data, metadata } of events) {
    const message = request.addProposedMessages().setId(uuid(id)).setData(data).setCustomMetadata(metadata);
    message.getMetadataMap().set('type', type);
    message.getMetadataMap().set('content-type', isJson ? 'application/json' : 'application/octet-stream');
  }
  return request.setIsFinal(true);
}

/** Reads forwards from a revision, which is included, or backwards from the end. */
export function streamRequest(stream: string, from: number | 'end', count: number): ReadReq {
  const source = new Options.StreamOptions().setStreamIdentifier(identifier(stream));
  if (from === 'end') source.setEnd(empty());
  else source.setRevision(String(from));
  return readRequest(counted(from, count).setStream(source));
}

/** Reads `$all` forwards from a position, which is included, or backwards from the end. */
export function logRequest(from: Position | 'end', count: number, prefixes?: string[]): ReadReq {
  const source = new Options.AllOptions();
  if (from === 'end') source.setEnd(empty());
  else {
    const offset = (start: number): string => String(BigInt(`0x${from.slice(start, start + DIGITS)}`));
    source.setPosition(new Options.Position().setCommitPosition(offset(0)).setPreparePosition(offset(DIGITS)));
  }
  return readRequest(counted(from, count).setAll(source), prefixes);
}

/** Follows `$all` from its end. */
export function subscriptionRequest(prefix: string): ReadReq {
  const source = new Options.AllOptions().setEnd(empty());
  return readRequest(new Options().setAll(source).setSubscription(new Options.SubscriptionOptions()), [prefix]);
}

export function recordedEventIn(response: ReadResp): RecordedEvent | undefined {
  const event = response.getEvent()?.getEvent();
  if (!event) return undefined;
  return {
    stream: Buffer.from(event.getStreamIdentifier()?.getStreamName_asU8() ?? []).toString(),
    revision: Number(event.getStreamRevision()),
    position: [event.getCommitPosition(), event.getPreparePosition()]
      .map((offset) => BigInt(offset).toString(16).padStart(DIGITS, '0'))
      .join(''),
    data: asBuffer(event.getData_asU8()),
    metadata: asBuffer(event.getCustomMetadata_asU8()),
  };
}

/** An old server gives the largest position there is to every event of a stream that is read. */
export const hasPosition = ({ position }: RecordedEvent): boolean => position !== 'f'.repeat(2 * DIGITS);

const counted = (from: unknown, count: number): ReadReq.Options =>
  new Options()
    .setCount(String(Math.min(count, Number.MAX_SAFE_INTEGER)))
    .setReadDirection(from === 'end' ? Options.ReadDirection.BACKWARDS : Options.ReadDirection.FORWARDS);

/** Links stay unresolved, so that one to an event of refold's does not show that event twice. */
function readRequest(options: ReadReq.Options, prefixes?: string[]): ReadReq {
  options.setResolveLinks(false).setUuidOption(new Options.UUIDOption().setString(empty()));
  if (!prefixes) return new streams.ReadReq().setOptions(options.setNoFilter(empty()));
  const filter = new Options.FilterOptions()
    .setStreamIdentifier(new Options.FilterOptions.Expression().setPrefixList(prefixes))
    .setMax(SEARCH_WINDOW)
    .setCheckpointintervalmultiplier(1);
  return new streams.ReadReq().setOptions(options.setFilter(filter));
}
