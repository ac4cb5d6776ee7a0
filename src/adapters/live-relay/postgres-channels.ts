import pg from 'pg';
import { postgresConfig } from '../postgres.ts';
import type { Channels, Hearing } from './channels.ts';

const PREFIX = 'refold_live_';
/** A payload holds under 8,000 bytes. */
const FRAGMENT_LENGTH = 7900;
const ANSWER_TIMEOUT_MS = 5000;
const CHECK_MS = 1000;
/** A connection that only listens would never learn that its server is gone. */
const CHECKS_PER_PING = 10;
const NOTIFY = 'SELECT pg_notify($1, payload) FROM unnest($2::text[]) AS payload';

/** Numbered, also because PostgreSQL drops a payload that one transaction repeats. */
function fragmentsOf(text: string): string[] {
  const count = Math.ceil(text.length / FRAGMENT_LENGTH);
  return Array.from({ length: count }, (_, index) => {
    return `${index}/${count} ${text.slice(index * FRAGMENT_LENGTH, (index + 1) * FRAGMENT_LENGTH)}`;
  });
}

/** The fragments of one statement arrive together and in order. */
function assembler(onMessage: Hearing['onMessage']): (notification: pg.Notification) => void {
  let fragments: string[] = [];
  return ({ payload = '' }) => {
    const [, index, count, text = ''] = /^(\d{1,4})\/(\d{1,4}) (.*)$/s.exec(payload) ?? [];
    if (index === '0') fragments = [];
    if (Number(index) !== fragments.length || fragments.push(text) !== Number(count)) return;
    onMessage(fragments.splice(0).join(''));
  };
}

/** LISTEN and NOTIFY on one connection, for ASCII text. The event store reports an outage, so this logs none. */
export function postgresChannels(url: string, { channels, onMessage, onListening }: Hearing): Channels {
  let client: pg.Client | undefined;
  let isListening = false;
  let checks = 0;

  function hangUp(which: pg.Client | undefined): void {
    if (which === client) [client, isListening] = [undefined, false];
    // A polite end would wait for a server that hangs.
    void which?.end();
    which?.connection.stream.destroy();
  }

  async function query(on: pg.Client, text: string, values?: unknown[]): Promise<void> {
    try {
      await on.query(text, values);
    } catch (error) {
      hangUp(on);
      throw error;
    }
  }

  async function listen(): Promise<void> {
    const own = new pg.Client({ ...postgresConfig(url), query_timeout: ANSWER_TIMEOUT_MS });
    client = own;
    own.on('error', () => hangUp(own)).on('notification', assembler(onMessage));
    await own.connect().catch(() => hangUp(own));
    if (client !== own) return;
    await query(own, channels.map((channel) => `LISTEN ${PREFIX}${channel}`).join(';'));
    isListening = client === own;
    onListening();
  }

  function check(): void {
    if (!client) listen().catch(() => {});
    else if (isListening && ++checks % CHECKS_PER_PING === 0) query(client, 'SELECT 1').catch(() => {});
  }

  check();
  const timer = setInterval(check, CHECK_MS).unref();
  return {
    async send(channel, text) {
      if (!client || !isListening) throw new Error('There is no connection to PostgreSQL.');
      await query(client, NOTIFY, [PREFIX + channel, fragmentsOf(text)]);
    },
    async close() {
      clearInterval(timer);
      hangUp(client);
    },
  };
}
