import { LRUCache } from 'lru-cache';
import type { Request } from '../../aggregates/delegation/events.ts';
import { TRACE_HEADER } from '../http/envelope.ts';
import { discover, isSameOrigin, type Offer } from './card.ts';
import { isSigning, proofFor } from './credentials.ts';
import type { ClientDependencies } from './dependencies.ts';
import { PeerFailure } from './failure.ts';
import { LOCAL_BASE } from './loopback.ts';
import { Peer } from './peer.ts';

const CARD_LIFE_MS = 5 * 60_000;
const MAX_CARDS = 1024;
/** A call must time out before its caller gives up, or the breaker would not count it. */
const TIMEOUT_SHARE = 0.95;

const localOffer = (agentCode: string): Offer => ({
  url: `${LOCAL_BASE}/a2a/agents/${agentCode}`,
  binding: 'HTTP+JSON',
  version: '1.0',
  canPush: true,
  canSign: true,
  hasExtension: true,
  takesJson: true,
});

const cardKey = ({ route: { endpoint } }: Request): string => `${endpoint?.vetted} ${endpoint?.address}`;

/** Finds the way to a delegation's peer. It keeps cards, and nothing for each delegation. */
export class Directory {
  private readonly offers = new LRUCache<string, Promise<Offer>>({ max: MAX_CARDS, ttl: CARD_LIFE_MS });

  constructor(private readonly dependencies: ClientDependencies) {}

  async peerOf(request: Request, signal: AbortSignal): Promise<Peer> {
    const { outbound, loopback, agentTimeoutMs = Number.POSITIVE_INFINITY } = this.dependencies;
    const { agentCode, endpoint } = request.route;
    const timeoutMs = Math.min(Math.ceil(request.requestTimeoutMs * TIMEOUT_SHARE), agentTimeoutMs);
    const channel = endpoint?.vetted ? outbound.trusted : outbound.guarded;
    const offer = endpoint
      ? await this.cached(cardKey(request), () => discover(channel, endpoint.address, timeoutMs))
      : localOffer(agentCode);
    const signs = isSigning(request, offer.canSign);
    const proof = proofFor(this.dependencies, request, signs);
    if (!proof.ok) throw new PeerFailure('setup', proof.refusal.message);
    const isElsewhere = endpoint && !isSameOrigin(offer.url, endpoint.address);
    if (isElsewhere && proof.value) {
      const [offered, registered] = [offer.url, endpoint.address].map((url) => new URL(url).origin);
      const message = `Its card names ${offered}, but its credential goes only to ${registered}. Make the two agree.`;
      throw new PeerFailure('setup', message);
    }
    // Whoever vouched for the address did not write the card.
    const { fetch } = !endpoint ? loopback : isElsewhere ? outbound.guarded : channel;
    const { traceId, traceparent } = request;
    return new Peer(offer, signs, (url, { method, headers, body }) => {
      const all = {
        ...headers,
        [TRACE_HEADER]: traceId,
        ...(traceparent && { traceparent }),
        ...proof.value?.({ method, url, body }),
      };
      return fetch(url, { method, headers: all, body, signal, timeoutMs, breaker: endpoint?.address });
    });
  }

  /** The next request reads the card again, in case the peer has moved. */
  forget(request: Request): void {
    this.offers.delete(cardKey(request));
  }

  private cached(key: string, read: () => Promise<Offer>): Promise<Offer> {
    const offer = this.offers.get(key) ?? read();
    if (!this.offers.has(key)) this.offers.set(key, offer);
    return offer;
  }
}
