import type { QueryResult } from 'pg';
import { postgresPool } from '../postgres.ts';
import { CONNECTIONS, type Server, type Session, STALL_SECONDS } from './session.ts';

/** "rfco" in ASCII. */
const CREATION_LOCK = 0x7266636f;

export const CREATE = `
  SELECT pg_advisory_xact_lock(${CREATION_LOCK}, 0);
  CREATE TABLE IF NOT EXISTS refold_heartbeats (
    worker_id text PRIMARY KEY,
    count double precision NOT NULL,
    lease_ms double precision NOT NULL,
    offer text
  );
  CREATE TABLE IF NOT EXISTS refold_due (
    stream text COLLATE "C" PRIMARY KEY,
    due_at_ms double precision NOT NULL,
    agent_code text,
    claimed_by text,
    lane text,
    UNIQUE (due_at_ms, stream)
  );
  CREATE TABLE IF NOT EXISTS refold_nonces (
    nonce text COLLATE "C" PRIMARY KEY,
    signed_at_ms double precision NOT NULL,
    UNIQUE (signed_at_ms, nonce)
  );
  CREATE TABLE IF NOT EXISTS refold_due_checkpoint (id integer PRIMARY KEY, position text NOT NULL)`;

export function postgresServer(url: string): Server {
  const pool = postgresPool(url, { max: CONNECTIONS, allowExitOnIdle: true });
  return {
    async connect(): Promise<Session> {
      const client = await pool.connect();
      function query(text: string, values?: unknown[]): Promise<QueryResult> {
        let count = 0;
        return client.query(
          text.replaceAll('?', () => `$${++count}`),
          values,
        );
      }
      return {
        select: async (text, values) => (await query(text, values)).rows,
        run: async (text, values) => (await query(text, values)).rowCount ?? 0,
        release: () => client.release(),
        destroy: () => client.release(true),
      };
    },
    close: () => pool.end(),
    missingTableCode: '42P01',
    create: [CREATE],
    begin: `BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL idle_in_transaction_session_timeout = '${STALL_SECONDS}s'`,
    beat: `INSERT INTO refold_heartbeats (worker_id, count, lease_ms, offer) VALUES (?, 1, ?, ?)
           ON CONFLICT (worker_id) DO UPDATE
           SET count = refold_heartbeats.count + 1, lease_ms = excluded.lease_ms, offer = excluded.offer`,
    firstCheckpoint: 'INSERT INTO refold_due_checkpoint (id, position) VALUES (1, ?) ON CONFLICT DO NOTHING',
    spendNonce: 'INSERT INTO refold_nonces (nonce, signed_at_ms) VALUES (?, ?) ON CONFLICT DO NOTHING',
  };
}
