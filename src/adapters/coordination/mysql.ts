import type { ResultSetHeader } from 'mysql2';
import { MAX_STREAM_NAME_BYTES } from '../event-store/records.ts';
import { mysqlPool } from '../mysql.ts';
import { CONNECTIONS, type Server, type Session, STALL_SECONDS } from './session.ts';

// Bytes, because even the binary collation that MySQL and MariaDB share ignores trailing spaces.
export const CREATE = [
  `CREATE TABLE IF NOT EXISTS refold_heartbeats (
     worker_id varbinary(255) PRIMARY KEY,
     count double NOT NULL,
     lease_ms double NOT NULL,
     offer mediumtext
   ) ENGINE = InnoDB`,
  `CREATE TABLE IF NOT EXISTS refold_due (
     stream varbinary(${MAX_STREAM_NAME_BYTES}) PRIMARY KEY,
     due_at_ms double NOT NULL,
     agent_code varbinary(1024),
     claimed_by varbinary(255),
     lane varbinary(64),
     INDEX (due_at_ms, stream)
   ) ENGINE = InnoDB`,
  `CREATE TABLE IF NOT EXISTS refold_nonces (
     nonce varbinary(64) PRIMARY KEY,
     signed_at_ms double NOT NULL,
     INDEX (signed_at_ms)
   ) ENGINE = InnoDB`,
  'CREATE TABLE IF NOT EXISTS refold_due_checkpoint (id integer PRIMARY KEY, position varbinary(1024) NOT NULL) ENGINE = InnoDB',
];

// The driver escapes with backslashes, which a server's own sql_mode could turn off. MySQL has no timeout for idle
// transactions alone, so it also ends idle connections, which the pool replaces.
const SETTINGS = `SET SESSION sql_mode = 'STRICT_ALL_TABLES,ANSI_QUOTES', autocommit = 1, wait_timeout = ${STALL_SECONDS}`;

export function mysqlServer(url: string): Server {
  const pool = mysqlPool(url, {
    connectionLimit: CONNECTIONS,
    typeCast: (field, next) => (field.type === 'VAR_STRING' ? field.string('utf8') : next()),
  }).promise();
  return {
    async connect(): Promise<Session> {
      const connection = await pool.getConnection();
      let settings: Promise<unknown> | undefined;
      async function query(text: string, values?: unknown[]): Promise<unknown> {
        settings ??= connection.query(SETTINGS);
        await settings;
        return (await connection.query(text, values))[0];
      }
      return {
        select: async <Row>(text: string, values?: unknown[]) => (await query(text, values)) as Row[],
        run: async (text, values) => ((await query(text, values)) as ResultSetHeader).affectedRows,
        release: () => connection.release(),
        destroy: () => connection.destroy(),
      };
    },
    // It rejects for a connection that has already broken, which is as closed as can be.
    close: () => pool.end().catch(() => {}),
    missingTableCode: 'ER_NO_SUCH_TABLE',
    create: CREATE,
    begin: 'START TRANSACTION',
    beat: `INSERT INTO refold_heartbeats (worker_id, count, lease_ms, offer) VALUES (?, 1, ?, ?)
           ON DUPLICATE KEY UPDATE count = count + 1, lease_ms = VALUES(lease_ms), offer = VALUES(offer)`,
    firstCheckpoint: 'INSERT IGNORE INTO refold_due_checkpoint (id, position) VALUES (1, ?)',
    spendNonce: 'INSERT IGNORE INTO refold_nonces (nonce, signed_at_ms) VALUES (?, ?)',
  };
}
