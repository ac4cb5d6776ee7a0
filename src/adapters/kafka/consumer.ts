import { once } from 'node:events';
import type { Consumer, EachBatchPayload, ITopicConfig, KafkaMessage } from 'kafkajs';
import type { Logger } from '../../../projections/ports.ts';
import type { KafkaSettings } from '../../settings/kafka.ts';
import { sleep, within } from '../../worker/waiting.ts';
import { systemTimers } from '../system.ts';
import { QUICK_RETRIES, Session } from './session.ts';
import { Trouble } from './trouble.ts';

export type Delivery = { topic: string; partition: number; message: KafkaMessage };

export type Subscription = {
  topic: string;
  groupId: string;
  /** Of a topic that is refold's own. No other is ever made. */
  own?: ITopicConfig;
  /** While this is true, messages stay in Kafka. */
  isFull?(): boolean;
  /** Told whether the brokers answer this member, and told it again and again. */
  onContact?(isInTouch: boolean): void;
  /** The offset is committed only after this resolves. While it throws, the partition waits and it is called again. */
  handle(delivery: Delivery): Promise<void>;
};

const FIRST_PAUSE_MS = 250;
const FULL_PAUSE_MS = 50;
const MAX_HOLD_PAUSE_MS = 2000;
const MAX_RECONNECT_PAUSE_MS = 10_000;
/** A stop waits for the fetch that is under way. */
const FETCH_WAIT_MS = 400;
const FETCH_BYTES = 4 * 1024 * 1024;
const HEARTBEATS_PER_SESSION = 5;
const PARTITIONS_AT_ONCE = 8;

/** One member of a consumer group, which joins again after any failure until it is stopped. */
export class TopicReader {
  private readonly stopping = new AbortController();
  private readonly outage: Trouble;
  private readonly hold: Trouble;
  private readonly heartbeatMs: number;
  private current?: { session: Session; consumer: Consumer };

  constructor(
    private readonly settings: KafkaSettings,
    private readonly logger: Logger,
    private readonly subscription: Subscription,
  ) {
    const { topic, groupId } = subscription;
    this.outage = new Trouble(logger, { topic, groupId });
    this.hold = new Trouble(logger, { topic, groupId });
    this.heartbeatMs = settings.sessionMs / HEARTBEATS_PER_SESSION;
    void this.keepReading();
  }

  /** Commits what was handled and leaves the group, if the brokers answer in time. */
  async stop(timeoutMs: number): Promise<void> {
    this.stopping.abort();
    if (!this.current) return;
    const { session, consumer } = this.current;
    await within(systemTimers, timeoutMs, consumer.disconnect()).catch(() => {});
    session.cut();
  }

  private async keepReading(): Promise<void> {
    const { signal } = this.stopping;
    let pauseMs = FIRST_PAUSE_MS;
    while (!signal.aborted) {
      const beganMs = performance.now();
      const session = new Session(this.settings);
      const failure = await this.readUntilFailure(session).catch((error: unknown) => error);
      if (signal.aborted) return;
      session.cut();
      this.current = undefined;
      this.subscription.onContact?.(false);
      this.outage.report(failure, 'A Kafka topic cannot be read. Trying again.');
      const wasSteady = performance.now() - beganMs > 6 * MAX_RECONNECT_PAUSE_MS;
      pauseMs = wasSteady ? FIRST_PAUSE_MS : Math.min(pauseMs * 2, MAX_RECONNECT_PAUSE_MS);
      await sleep(systemTimers, pauseMs, signal);
    }
  }

  private async readUntilFailure(session: Session): Promise<unknown> {
    const { topic, groupId, own } = this.subscription;
    const consumer = session.kafka.consumer({
      groupId,
      sessionTimeout: this.settings.sessionMs,
      heartbeatInterval: this.heartbeatMs,
      maxWaitTimeInMs: FETCH_WAIT_MS,
      maxBytes: FETCH_BYTES,
      allowAutoTopicCreation: own !== undefined,
      // kafkajs starts again only after some kinds of failure, and on a timer that a stop can miss.
      retry: { ...QUICK_RETRIES, restartOnFailure: async () => false },
    });
    this.current = { session, consumer };
    const crashed = new AbortController();
    consumer.on(consumer.events.REQUEST_TIMEOUT, session.giveUp);
    consumer.on(consumer.events.CRASH, ({ payload }) => crashed.abort(payload.error));
    consumer.on(consumer.events.HEARTBEAT, () => {
      this.outage.end('The Kafka topic is being read again.');
      this.subscription.onContact?.(true);
    });
    consumer.on(consumer.events.GROUP_JOIN, ({ payload }) => {
      const partitions = payload.memberAssignment[topic] ?? [];
      this.logger.info({ topic, groupId, partitions }, 'Joined a Kafka consumer group.');
    });
    if (own) await session.offer(own);
    await consumer.connect();
    await consumer.subscribe({ topics: [topic], fromBeginning: true });
    await consumer.run({
      partitionsConsumedConcurrently: PARTITIONS_AT_ONCE,
      // So that only the offsets that are resolved below get committed.
      eachBatchAutoResolve: false,
      eachBatch: (payload) => this.handleBatch(payload),
    });
    if (!crashed.signal.aborted) await once(crashed.signal, 'abort');
    return crashed.signal.reason;
  }

  private async handleBatch({ batch, resolveOffset, heartbeat, isRunning }: EachBatchPayload): Promise<void> {
    const { topic, partition, messages } = batch;
    let lost: { error: unknown } | undefined;
    // kafkajs sends no heartbeat of its own while a handler runs. One that fails means that the partition may have moved.
    const beating = setInterval(() => {
      heartbeat().catch((error: unknown) => {
        lost ??= { error };
      });
    }, this.heartbeatMs / 2).unref();
    const isOurs = (): boolean => !lost && isRunning() && !this.stopping.signal.aborted;
    for (const message of messages) {
      if (!(await this.insist({ topic, partition, message }, isOurs))) break;
      resolveOffset(message.offset);
    }
    clearInterval(beating);
    if (lost) throw lost.error;
  }

  /** Whether the message was handled before the partition was given up. */
  private async insist(delivery: Delivery, isOurs: () => boolean): Promise<boolean> {
    while (isOurs() && this.subscription.isFull?.()) await sleep(systemTimers, FULL_PAUSE_MS, this.stopping.signal);
    for (let pauseMs = FIRST_PAUSE_MS; isOurs(); pauseMs = Math.min(pauseMs * 2, MAX_HOLD_PAUSE_MS)) {
      try {
        await this.subscription.handle(delivery);
        if (pauseMs > FIRST_PAUSE_MS) this.hold.end('The Kafka partition goes on.');
        return true;
      } catch (error) {
        if (isOurs()) this.hold.report(error, 'A Kafka message cannot be handled yet, and its partition waits.');
        await sleep(systemTimers, pauseMs, this.stopping.signal);
      }
    }
    return false;
  }
}
