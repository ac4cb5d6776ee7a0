import type { Database } from 'better-sqlite3';
import type { Position } from '../../../aggregates/stored-event.ts';
import type { Nonces } from '../../../gateways/identity/signatures.ts';
import type { Coordination, DueEntry, Heartbeat } from '../../worker/coordination.ts';
import { orUnavailable } from '../event-store/sqlite/outage.ts';
import { ADDED_COLUMNS } from './added-columns.ts';

export const SCHEMA = `
  CREATE TABLE IF NOT EXISTS heartbeats (
    worker_id TEXT PRIMARY KEY,
    count INTEGER NOT NULL,
    lease_ms REAL NOT NULL,
    offer TEXT
  ) STRICT, WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS due (
    stream TEXT PRIMARY KEY,
    due_at_ms REAL NOT NULL,
    agent_code TEXT,
    claimed_by TEXT,
    lane TEXT
  ) STRICT, WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS due_by_time ON due (due_at_ms, stream);
  CREATE TABLE IF NOT EXISTS nonces (nonce TEXT PRIMARY KEY, signed_at_ms REAL NOT NULL) STRICT, WITHOUT ROWID;
  CREATE INDEX IF NOT EXISTS nonces_by_time ON nonces (signed_at_ms);
  CREATE TABLE IF NOT EXISTS due_checkpoint (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    position TEXT NOT NULL
  ) STRICT;`;

const BEFORE_ALL = { dueAtMs: Number.NEGATIVE_INFINITY, stream: '' };

/** Its transactions are synchronous: one that awaited would hold the file's lock against this process's own store. */
export const sqliteCoordination = (database: Database): Promise<Coordination & Nonces> =>
  orUnavailable(() => {
    database.exec(SCHEMA);
    addColumns(database);
    return { ...heartbeats(database), ...dueIndex(database), ...nonces(database) };
  });

function addColumns(database: Database): void {
  const find = database.prepare('SELECT 1 FROM pragma_table_info(?) WHERE name = ?');
  const missing = () => ADDED_COLUMNS.filter(({ table, column }) => !find.get(table, column));
  const add = database.transaction(() => {
    for (const { table, column } of missing()) database.exec(`ALTER TABLE ${table} ADD COLUMN ${column} TEXT`);
  });
  if (missing().length > 0) add.immediate();
}

function heartbeats(database: Database): Pick<Coordination, 'beat' | 'forget'> {
  const raise = database.prepare(
    `INSERT INTO heartbeats (worker_id, count, lease_ms, offer) VALUES (?, 1, ?, ?)
     ON CONFLICT DO UPDATE SET count = count + 1, lease_ms = excluded.lease_ms, offer = excluded.offer`,
  );
  const list = database.prepare<[], Heartbeat>(
    'SELECT worker_id AS workerId, count, lease_ms AS leaseMs, offer FROM heartbeats ORDER BY worker_id',
  );
  const remove = database.prepare('DELETE FROM heartbeats WHERE worker_id = ?');
  return {
    beat: (workerId, leaseMs, offer = null) =>
      orUnavailable(() => {
        raise.run(workerId, leaseMs, offer);
        return list.all();
      }),
    forget: (workerId) => orUnavailable(() => void remove.run(workerId)),
  };
}

function nonces(database: Database): Nonces {
  const spend = database.prepare('INSERT OR IGNORE INTO nonces (nonce, signed_at_ms) VALUES (?, ?)');
  const forget = database.prepare('DELETE FROM nonces WHERE signed_at_ms < ?');
  return {
    spendNonce: (key, signedAtMs) => orUnavailable(() => spend.run(key, signedAtMs).changes > 0),
    forgetNonces: (signedBeforeMs) => orUnavailable(() => void forget.run(signedBeforeMs)),
  };
}

function dueIndex(database: Database): Pick<Coordination, 'checkpoint' | 'advance' | 'listDue'> {
  const readCheckpoint = database.prepare<[], Position>('SELECT position FROM due_checkpoint').pluck();
  const writeCheckpoint = database.prepare('REPLACE INTO due_checkpoint (id, position) VALUES (1, ?)');
  const put = database.prepare(
    'REPLACE INTO due (stream, due_at_ms, agent_code, claimed_by, lane) VALUES (?, ?, ?, ?, ?)',
  );
  const remove = database.prepare('DELETE FROM due WHERE stream = ?');
  const list = database.prepare<[number, string, number, string, number], DueEntry>(
    `SELECT stream, due_at_ms AS dueAtMs, agent_code AS agentCode, claimed_by AS claimedBy, lane FROM due
     WHERE (due_at_ms, stream) > (?, ?) AND due_at_ms <= ?
       AND (agent_code IS NULL OR agent_code IN (SELECT value FROM json_each(?)))
     ORDER BY due_at_ms, stream LIMIT ?`,
  );
  const checkpoint = (): Position | null => readCheckpoint.get() ?? null;
  const advance = database.transaction((...[from, to, due, settled]: Parameters<Coordination['advance']>): boolean => {
    if (checkpoint() !== from) return false;
    // A stream that is named as both stays due: looking at it once more is harmless, and losing it is not.
    for (const stream of settled) remove.run(stream);
    for (const { stream, dueAtMs, agentCode, claimedBy, lane = null } of due)
      put.run(stream, dueAtMs, agentCode, claimedBy, lane);
    writeCheckpoint.run(to);
    return true;
  });
  return {
    checkpoint: () => orUnavailable(checkpoint),
    advance: (...change) => orUnavailable(() => advance.immediate(...change)),
    listDue: ({ nowMs, agentCodes, after = BEFORE_ALL, limit }) =>
      orUnavailable(() => list.all(after.dueAtMs, after.stream, nowMs, JSON.stringify(agentCodes), limit)),
  };
}
