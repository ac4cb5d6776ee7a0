import { isIP } from 'node:net';
import type { ConnectionOptions } from 'node:tls';
import { Redis } from 'ioredis';
import type { Logger } from '../../../projections/ports.ts';
import { shownUrl } from '../../database-urls.ts';
import type { RedisSettings } from '../../settings/redis.ts';
import { SetupError } from '../../setup-error.ts';
import type { OpenChannels } from '../live-relay/channels.ts';

export type SharedRedis = {
  /** Whether it answered lately. */
  isUp(): boolean;
  /** Calls back now if Redis is up, and each time that it comes back. */
  whenUp(listener: () => void): void;
  /** Gives a function that runs the script. That rejects soon if Redis is down, and never sends it twice. */
  script<Answer>(name: string, lua: string): (keys: string[], ...values: (string | number)[]) => Promise<Answer>;
  channels: OpenChannels;
  close(): Promise<void>;
};

const ANSWER_TIMEOUT_MS = 2000;
const MAX_RETRY_MS = 1000;
/** A connection that only listens would never learn that its server is gone. */
const PING_MS = 5000;
const COMPLAIN_EVERY_MS = 60_000;
const MISTAKES = /^(NOAUTH|WRONGPASS|NOPERM|ERR (DB index|invalid password))/;

/** The driver does not say which host it wants, and a proxy in front of many servers goes by that. */
function tlsOf({ protocol, hostname }: URL): ConnectionOptions | undefined {
  return protocol === 'rediss:' && !isIP(hostname.replace(/^\[|\]$/g, '')) ? { servername: hostname } : undefined;
}

function connect(url: string): { client: Redis; close(): Promise<void> } {
  const client = new Redis(url, {
    protocol: 2,
    tls: tlsOf(new URL(url)),
    connectTimeout: ANSWER_TIMEOUT_MS,
    socketTimeout: ANSWER_TIMEOUT_MS,
    disconnectTimeout: 0,
    retryStrategy: (tries) => Math.min(tries * 100, MAX_RETRY_MS),
    // After a failover, the old address leads to a replica.
    reconnectOnError: ({ message }) => message.startsWith('READONLY'),
    enableOfflineQueue: false,
    maxRetriesPerRequest: 0,
    autoResendUnfulfilledCommands: false,
    autoResubscribe: false,
  }).on('error', () => {});
  const pings = setInterval(() => client.ping().catch(() => {}), PING_MS).unref();
  return {
    client,
    async close() {
      clearInterval(pings);
      client.disconnect();
    },
  };
}

/** Gives what went wrong with the first try, if anything. */
const firstTry = (client: Redis): Promise<Error | undefined> =>
  new Promise((resolve) => {
    const settle = (error?: Error): void => {
      clearTimeout(timer);
      resolve(error);
    };
    const timer = setTimeout(settle, ANSWER_TIMEOUT_MS);
    client.once('ready', () => settle()).once('error', settle);
  });

/** A Redis that is down does not stop the start, but one that refuses the password does. */
export async function openRedis({ url, prefix }: RedisSettings, logger: Logger): Promise<SharedRedis> {
  const { client, close } = connect(url);
  const redis = shownUrl(url);
  const fault = await firstTry(client);
  if (fault && MISTAKES.test(fault.message)) {
    await close();
    throw new SetupError(`${redis} refuses refold: ${fault.message}. Check REDIS_URL, or REDIS_PASSWORD.`);
  }

  let complainedAtMs = Number.NEGATIVE_INFINITY;
  let owesGoodNews = false;
  // The error itself is not logged, because ioredis puts the command in it.
  function complain({ message, code }: NodeJS.ErrnoException): void {
    if (owesGoodNews || performance.now() - complainedAtMs < COMPLAIN_EVERY_MS) return;
    [complainedAtMs, owesGoodNews] = [performance.now(), true];
    logger.warn({ redis, reason: message || code }, 'Redis is unavailable. Runs go on, and refold keeps trying.');
  }
  function rejoice(): void {
    if (owesGoodNews) logger.info({ redis }, 'Redis is back.');
    owesGoodNews = false;
  }
  if (fault) complain(fault);
  client.on('error', complain).on('ready', rejoice);
  const noted = <Answer>(answer: Promise<Answer>): Promise<Answer> => {
    answer.then(rejoice, complain);
    return answer;
  };

  // Channels, unlike keys, are shared by all the databases of a server.
  const channelOf = (name: string): string => `${prefix}:${client.options.db}:live:${name}`;
  return {
    isUp: () => client.status === 'ready',
    whenUp(listener) {
      if (client.on('ready', listener).status === 'ready') listener();
    },
    close,
    script<Answer>(name: string, lua: string) {
      client.defineCommand(name, { lua });
      const run = Reflect.get(client, name).bind(client) as (...values: (string | number)[]) => Promise<Answer>;
      return (keys, ...values) => noted(run(keys.length, ...keys.map((key) => `${prefix}:${key}`), ...values));
    },
    channels({ channels, onMessage, onListening }) {
      const listener = connect(url);
      listener.client
        .on('ready', () => listener.client.subscribe(...channels.map(channelOf)).then(onListening, complain))
        .on('message', (_channel, text) => {
          try {
            onMessage(text);
          } catch {
            // It is not refold's.
          }
        });
      return {
        send: async (channel, text) => void (await client.publish(channelOf(channel), text)),
        close: listener.close,
      };
    },
  };
}
