import type { LiveBus, LiveChunk } from '../../../projections/ports.ts';
import { processLiveBus } from '../live-bus.ts';
import { randomIds } from '../system.ts';
import { Audience, type Parcel } from './audience.ts';
import type { Channels, OpenChannels } from './channels.ts';
import { Follower } from './follower.ts';

type Message = { node: string; wants?: string[]; fromStart?: boolean; parcel?: Parcel };

const EVERYONE = 'all';
/** Output and wishes gather for this long, so that the number of messages does not grow with the number of streams. */
const GATHER_MS = 20;
const RENEW_MS = 2000;
const RENEWALS_MISSED = 3;
const NODE_ID_LENGTH = 16;

/**
 * Live output between nodes. A node tells all the others which runs it follows and does not perform, and goes on saying
 * so. Only then is any output sent, and only to that node. Whatever it misses, it asks for again.
 */
export class LiveRelay implements LiveBus {
  private readonly node = randomIds.hex(NODE_ID_LENGTH);
  private readonly local = processLiveBus();
  private readonly followers = new Map<string, Set<Follower>>();
  private readonly audiences = new Map<string, Audience>();
  /** Runs to ask for from their start, at the next flush. */
  private readonly unasked = new Set<string>();
  /** The same at the next renewal, which gives what was already asked for the time to arrive. */
  private readonly holed = new Set<string>();
  private readonly channels: Channels;
  private readonly renewal: NodeJS.Timeout;
  private isRenewalDue = false;
  private flushing: NodeJS.Timeout | undefined;

  constructor(
    openChannels: OpenChannels,
    private readonly renewMs = RENEW_MS,
  ) {
    this.channels = openChannels({
      channels: [EVERYONE, this.node],
      onMessage: (text) => this.hear(text),
      onListening: () => {
        // The others may have asked to start again meanwhile. Their next renewals are now answered so.
        this.audiences.clear();
        this.ask(this.followers.keys());
      },
    });
    this.renewal = setInterval(() => this.renew(), renewMs).unref();
  }

  open(runId: string, path: string, attempt: number): () => void {
    return this.local.open(runId, path, attempt);
  }

  publish(runId: string, chunk: LiveChunk): void {
    this.local.publish(runId, chunk);
    for (const audience of this.audiences.values()) if (audience.noteOutput(runId)) this.flushSoon();
  }

  subscribe(runId: string, listener: (chunk: LiveChunk) => void): () => void {
    const unsubscribe = this.local.subscribe(runId, listener);
    const follower = new Follower(listener);
    const followers = this.followers.get(runId) ?? new Set();
    this.followers.set(runId, followers.add(follower));
    this.ask([runId]);
    return () => {
      unsubscribe();
      if (followers.delete(follower) && followers.size === 0) this.followers.delete(runId);
    };
  }

  close(): Promise<void> {
    clearInterval(this.renewal);
    this.followers.clear();
    this.audiences.clear();
    return this.channels.close();
  }

  private ask(runIds: Iterable<string>): void {
    for (const runId of runIds) if (this.isElsewhere(runId)) this.unasked.add(runId);
    if (this.unasked.size > 0) this.flushSoon();
  }

  private isElsewhere(runId: string): boolean {
    return this.followers.has(runId) && !this.local.outputsOf(runId);
  }

  private renew(): void {
    for (const [node, audience] of this.audiences) {
      audience.forgetLapsed(performance.now());
      if (audience.isEmpty) this.audiences.delete(node);
    }
    this.ask(this.holed);
    this.holed.clear();
    this.isRenewalDue = this.followers.size > 0;
    if (this.isRenewalDue) this.flushSoon();
  }

  private hear(text: string): void {
    const { node, wants, fromStart = false, parcel = [] } = JSON.parse(text) as Message;
    if (node === this.node) return;
    for (const [runId, pieces] of parcel) {
      for (const follower of this.followers.get(runId) ?? []) {
        for (const piece of pieces) if (!follower.take(piece)) this.holed.add(runId);
      }
    }
    if (!wants) return;
    // A run that nobody performs yet is remembered too, because this node may be the one to claim it.
    const audience = this.audiences.get(node) ?? new Audience(this.local);
    this.audiences.set(node, audience);
    const untilMs = performance.now() + this.renewMs * RENEWALS_MISSED;
    for (const runId of wants) audience.want(runId, untilMs, fromStart);
    if (audience.isBehind) this.flushSoon();
  }

  /** One flush at a time, so that nothing piles up behind a slow connection. */
  private flushSoon(): void {
    this.flushing ??= setTimeout(async () => {
      await this.flush();
      this.flushing = undefined;
      const isBehind = [...this.audiences.values()].some((audience) => audience.isBehind);
      if (isBehind || this.unasked.size > 0 || this.isRenewalDue) this.flushSoon();
    }, GATHER_MS).unref();
  }

  private async flush(): Promise<void> {
    const send = (channel: string, message: Omit<Message, 'node'>): Promise<void> =>
      this.channels.send(channel, JSON.stringify({ node: this.node, ...message }));
    const want = async (runIds: string[], fromStart: boolean): Promise<void> => {
      const wants = runIds.filter((runId) => this.isElsewhere(runId));
      if (wants.length > 0) await send(EVERYONE, { wants, fromStart });
    };
    const sending = [want([...this.unasked], true), want(this.isRenewalDue ? [...this.followers.keys()] : [], false)];
    this.unasked.clear();
    this.isRenewalDue = false;
    for (const [node, audience] of this.audiences) {
      const parcel = audience.nextParcel();
      // Once it is forgotten, the node's next renewal is answered from the start.
      if (parcel.length > 0) sending.push(send(node, { parcel }).catch(() => void this.audiences.delete(node)));
    }
    await Promise.allSettled(sending);
  }
}
