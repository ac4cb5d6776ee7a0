import { connect, isIP, type Socket } from 'node:net';
import { connect as connectSecurely } from 'node:tls';
import kafkajs, { type ISocketFactory, type ITopicConfig, type Kafka, type SASLOptions } from 'kafkajs';
import type { KafkaSettings } from '../../settings/kafka.ts';
import { stopIdleTimer } from './idle-timer.ts';

const CONNECT_MS = 5000;
const REQUEST_MS = 10_000;
const KEEP_ALIVE_MS = 60_000;

/** Short, because kafkajs cannot be told to stop waiting. Longer waits are between sessions. */
export const QUICK_RETRIES = { retries: 5, initialRetryTime: 50, maxRetryTime: 200 };

stopIdleTimer();

/** A client that is used until it fails. kafkajs waits for a silent broker even to disconnect, so `cut` does not ask it. */
export class Session {
  readonly kafka: Kafka;
  private readonly sockets = new Set<Socket>();
  private ending?: Error;

  constructor({ brokers, tls, sasl }: KafkaSettings) {
    this.kafka = new kafkajs.Kafka({
      clientId: 'refold',
      brokers,
      ssl: tls,
      sasl: sasl as SASLOptions | undefined,
      connectionTimeout: CONNECT_MS,
      requestTimeout: REQUEST_MS,
      // Each try is at the next of the brokers.
      retry: { ...QUICK_RETRIES, retries: Math.max(brokers.length, QUICK_RETRIES.retries) },
      // It would log every try. What fails for good is thrown.
      logLevel: kafkajs.logLevel.NOTHING,
      socketFactory: this.openSocket,
    });
  }

  /** Makes the topic if it is missing and the brokers allow it. Otherwise its first use makes it, or says what is wrong. */
  async offer(topic: ITopicConfig): Promise<void> {
    const admin = this.kafka.admin({ retry: { retries: 0 } });
    admin.on(admin.events.REQUEST_TIMEOUT, this.giveUp);
    await admin.connect();
    await admin.createTopics({ topics: [topic], waitForLeaders: false }).catch(() => false);
    await admin.disconnect();
  }

  /** Fails every request that is under way, and all later ones. */
  cut(reason = 'The session has ended.'): void {
    this.ending ??= new Error(reason);
    for (const socket of this.sockets) socket.destroy(this.ending);
  }

  /** For a request that timed out, which kafkajs would try again for minutes before it said so. */
  readonly giveUp = (): void => this.cut(`A broker did not answer within ${REQUEST_MS / 1000} seconds.`);

  private readonly openSocket: ISocketFactory = ({ host, port, ssl, onConnect }) => {
    if (this.ending) throw this.ending;
    const socket = ssl
      ? connectSecurely({ host, port, servername: isIP(host) ? undefined : host, ...ssl }, onConnect)
      : connect({ host, port }, onConnect);
    this.sockets.add(socket);
    return socket
      .setNoDelay()
      .setKeepAlive(true, KEEP_ALIVE_MS)
      .once('close', () => this.sockets.delete(socket));
  };
}
