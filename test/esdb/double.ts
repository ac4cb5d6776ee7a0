import { promisify } from 'node:util';
import gossipService from '@eventstore/db-client/generated/gossip_grpc_pb.js';
import gossip from '@eventstore/db-client/generated/gossip_pb.js';
import shared from '@eventstore/db-client/generated/shared_pb.js';
import statuses from '@eventstore/db-client/generated/status_pb.js';
import streamsService from '@eventstore/db-client/generated/streams_grpc_pb.js';
import streams from '@eventstore/db-client/generated/streams_pb.js';
import { Metadata, Server, ServerCredentials, status } from '@grpc/grpc-js';
import { onTestFinished } from 'vitest';
import { DoubleLog, sizeOnDisk } from './double-log.ts';

const { ReadResp, BatchAppendResp } = streams;
const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;
const MIB = 1024 * 1024;
const NO_POSITION = 2n ** 64n - 1n;

const nameIn = (options) => Buffer.from(options.getStreamIdentifier().getStreamName_asU8()).toString();
const identifier = (stream) => new shared.StreamIdentifier().setStreamName(Buffer.from(stream));

function fail(call, code, details, entries = {}) {
  const metadata = new Metadata();
  for (const [key, value] of Object.entries(entries)) metadata.set(key, String(value));
  call.emit('error', { code, details, metadata });
}

/** An append's failure travels in its answer, as a packed message of this name. */
function appendFailure(name, details = new shared[name]()) {
  // A status with empty details, because the class of that field is not among the client's exports.
  const failure = statuses.Status.deserializeBinary(Uint8Array.of(0x1a, 0)).setMessage(name);
  failure.getDetails().pack(details.serializeBinary(), `event_store.client.${name}`);
  return new BatchAppendResp().setError(failure);
}

function recorded({ id, stream, revision, type, contentType, data, metadata, commit, prepare }) {
  const event = new ReadResp.ReadEvent.RecordedEvent()
    .setId(new shared.UUID().setString(id))
    .setStreamIdentifier(identifier(stream))
    .setStreamRevision(String(revision))
    .setCommitPosition(String(commit))
    .setPreparePosition(String(prepare))
    .setData(data)
    .setCustomMetadata(metadata);
  event.getMetadataMap().set('type', type).set('content-type', contentType).set('created', '0');
  return event;
}

/**
 * A stand-in for one node of EventStoreDB 24.10, on loopback, for the length of the test. It follows the server's source
 * and documentation. Pass `log` of another node to make a cluster. The other fields of the result may be set.
 */
export async function startEsdbDouble({ log = new DoubleLog() } = {}) {
  const subscriptions = new Set();
  const node = {
    log,
    port: 0,
    url: '',
    /** The node that this one follows. */
    leader: undefined,
    maxAppendBytes: MIB,
    /** Off as for a user outside `$admins`. */
    mayReadAll: true,
    /** Off as on an old server. */
    hasStreamPositions: true,
    /** Awaited before each filtered read of `$all`. */
    beforeSearch: async () => {},
    /** Whether to commit an append to this stream, and then answer that it timed out. */
    timesOut: (_stream) => false,
    /** Breaks the next read off after this many events. */
    breakReadAfter: undefined,
    /** Reads received, events sent to readers, and events looked at by filtered reads. */
    counts: { reads: 0, sent: 0, searched: 0 },
    subscribers: () => subscriptions.size,
    dropSubscriptions() {
      for (const drop of subscriptions) drop();
    },
    stop: () => server.forceShutdown(),
  };

  function redirects(call) {
    if (!node.leader || call.metadata.get('requires-leader')[0] !== 'true') return false;
    fail(call, status.NOT_FOUND, 'Leader info available', {
      exception: 'not-leader',
      'leader-endpoint-host': '127.0.0.1',
      'leader-endpoint-port': node.leader.port,
    });
    return true;
  }

  function append(request) {
    const options = request.getOptions();
    const events = request.getProposedMessagesList().map((message) => ({
      id: message.getId().getString(),
      type: message.getMetadataMap().get('type'),
      contentType: message.getMetadataMap().get('content-type'),
      data: Buffer.from(message.getData_asU8()),
      metadata: Buffer.from(message.getCustomMetadata_asU8()),
    }));
    const hasExpectation = options.hasAny() || options.hasNoStream() || options.hasStreamPosition();
    const isValid = ({ id, type, contentType }) => UUID.test(id) && type && contentType;
    if (!hasExpectation || !events.every(isValid)) return appendFailure('BadRequest');
    if (events.reduce((bytes, event) => bytes + sizeOnDisk(event), 0) > node.maxAppendBytes) {
      return appendFailure('MaximumAppendSizeExceeded');
    }
    const expected = options.hasAny() ? 'any' : options.hasNoStream() ? -1 : Number(options.getStreamPosition());
    const last = log.append(nameIn(options), expected, events);
    if (!last) return appendFailure('WrongExpectedVersion');
    if (node.timesOut(last.stream)) return appendFailure('Timeout');
    return new BatchAppendResp().setSuccess(new BatchAppendResp.Success().setCurrentRevision(String(last.revision)));
  }

  function batchAppend(call) {
    call.on('data', (request) => {
      if (redirects(call)) return;
      if (!request.getIsFinal()) return fail(call, status.UNIMPLEMENTED, 'The double takes an append in one message.');
      const stream = request.getOptions().getStreamIdentifier();
      call.write(append(request).setCorrelationId(request.getCorrelationId()).setStreamIdentifier(stream));
    });
  }

  async function read(call) {
    const options = call.request.getOptions();
    node.counts.reads += 1;
    if (!options.hasUuidOption()) return fail(call, status.INVALID_ARGUMENT, 'uuidOption is required.');
    if (options.hasAll() && !node.mayReadAll) {
      return fail(call, status.PERMISSION_DENIED, 'Access Denied', { exception: 'access-denied' });
    }
    if (redirects(call)) return;
    const filter = options.getFilter();
    const isWindowed = filter?.hasMax() || filter?.hasCount();
    if (filter ? !options.hasAll() || !isWindowed : !options.hasNoFilter()) {
      return fail(call, status.INVALID_ARGUMENT, 'The combination of options is invalid.');
    }
    const prefixes = filter?.getStreamIdentifier().getPrefixList() ?? [''];
    const matches = ({ stream }) => prefixes.some((prefix) => stream.startsWith(prefix));

    function send(event) {
      const target = event.type === '$>' && options.getResolveLinks() ? log.resolve(event) : undefined;
      const message = new ReadResp.ReadEvent().setEvent(recorded(target ?? event));
      node.counts.sent += 1;
      call.write(new ReadResp().setEvent(target ? message.setLink(recorded(event)) : message));
    }

    if (options.hasSubscription()) return subscribe(call, options, matches, send);
    if (filter) await node.beforeSearch();
    const events = options.hasAll() ? eventsOfAll(call, options) : eventsOfStream(call, options);
    if (!events) return;
    let sent = 0;
    for (const event of events) {
      if (sent === Number(options.getCount())) break;
      if (sent === node.breakReadAfter) {
        node.breakReadAfter = undefined;
        return fail(call, status.ABORTED, 'Operation timed out');
      }
      if (filter) node.counts.searched += 1;
      if (!matches(event)) continue;
      send(event);
      sent += 1;
    }
    call.end();
  }

  /** Forwards, a read includes the event at its position. Backwards, it does not. */
  function eventsOfAll(call, options) {
    const [source, isForwards] = [options.getAll(), options.getReadDirection() === 0];
    let split = source.hasStart() ? 0 : log.events.length;
    if (source.hasPosition()) {
      const commit = BigInt(source.getPosition().getCommitPosition());
      const prepare = BigInt(source.getPosition().getPreparePosition());
      if (!log.isOffset(commit) || prepare > commit) return fail(call, status.INVALID_ARGUMENT, 'Invalid position');
      const isBefore = (event) => event.commit < commit || (event.commit === commit && event.prepare < prepare);
      split = log.events.findLastIndex(isBefore) + 1;
    }
    return isForwards ? log.events.slice(split) : log.events.slice(0, split).reverse();
  }

  function eventsOfStream(call, options) {
    const source = options.getStream();
    const events = log.readStream(nameIn(source));
    if (!events) {
      const notFound = new ReadResp.StreamNotFound().setStreamIdentifier(source.getStreamIdentifier());
      call.write(new ReadResp().setStreamNotFound(notFound));
      return [];
    }
    const from = source.hasEnd() ? Infinity : Number(source.getRevision());
    const found =
      options.getReadDirection() === 0
        ? events.filter(({ revision }) => revision >= from)
        : events.filter(({ revision }) => revision <= from).reverse();
    const positionless = (event) => ({ ...event, commit: NO_POSITION, prepare: NO_POSITION });
    return node.hasStreamPositions ? found : found.map(positionless);
  }

  function subscribe(call, options, matches, send) {
    if (!options.getAll()?.hasEnd()) return fail(call, status.UNIMPLEMENTED, 'The double follows $all from its end.');
    const filter = options.getFilter();
    const interval = filter ? (filter.getMax() || 32) * filter.getCheckpointintervalmultiplier() : Infinity;
    if (interval === 0) return fail(call, status.UNKNOWN, 'Exception was thrown by handler.');
    let seen = 0;
    function listener(event) {
      if (matches(event)) send(event);
      if (++seen % interval > 0) return;
      const checkpoint = new ReadResp.Checkpoint().setCommitPosition(String(event.commit));
      call.write(new ReadResp().setCheckpoint(checkpoint.setPreparePosition(String(event.prepare))));
    }
    function leave() {
      log.listeners.delete(listener);
      subscriptions.delete(drop);
    }
    function drop() {
      leave();
      fail(call, status.ABORTED, 'Operation timed out: Consumer too slow to handle event while live.');
    }
    log.listeners.add(listener);
    subscriptions.add(drop);
    call.on('cancelled', leave);
    call.write(new ReadResp().setConfirmation(new ReadResp.SubscriptionConfirmation().setSubscriptionId('1')));
    call.write(new ReadResp().setCaughtUp(new ReadResp.CaughtUp()));
  }

  function readGossip(_call, answer) {
    const leader = new gossip.MemberInfo()
      .setState(gossip.MemberInfo.VNodeState.LEADER)
      .setIsAlive(true)
      .setHttpEndPoint(new gossip.EndPoint().setAddress('127.0.0.1').setPort((node.leader ?? node).port));
    answer(null, new gossip.ClusterInfo().setMembersList([leader]));
  }

  const server = new Server({ 'grpc.max_receive_message_length': 16 * MIB, 'grpc.max_concurrent_streams': 100 });
  server.addService(streamsService.StreamsService, { read, batchAppend });
  server.addService(gossipService.GossipService, { read: readGossip });
  node.port = await promisify(server.bindAsync).call(server, '127.0.0.1:0', ServerCredentials.createInsecure());
  node.url = `esdb://127.0.0.1:${node.port}?tls=false`;
  onTestFinished(node.stop);
  return node;
}
