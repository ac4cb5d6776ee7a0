import { connect, type Socket } from 'node:net';
import { MysqlAdapter, MysqlIntrospector, MysqlQueryCompiler, sql } from 'kysely';
import type { ConnectionOptions, QueryError } from 'mysql2';
import type { ReadDatabase } from '../../../projections/tables/database.ts';
import type { FaultKind } from '../../../projections/tables/fault.ts';
import { mysqlPool } from '../mysql.ts';
import { EXACT_COLLATION, mysqlDialect } from './mysql-dialect.ts';
import { serverDatabase } from './server-database.ts';

const MIN_PACKET_BYTES = 16 * 1024 * 1024;
const KEEP_ALIVE_MS = 10_000;

/**
 * The driver escapes with backslashes, so the server's own sql_mode must not apply. The timeouts keep a swap from
 * holding up lists, and a frozen process from holding up the other projectors.
 */
const SESSION = [
  `set names utf8mb4 collate ${EXACT_COLLATION}, sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION', autocommit = 1,
    time_zone = '+00:00', lock_wait_timeout = 1, innodb_lock_wait_timeout = 5, wait_timeout = 60`,
  'set session transaction isolation level repeatable read',
];

/** MySQL 8 hides that a user is unknown by picking a way to log in at random, which may be one that it has turned off. */
const PLUGIN_NOT_LOADED = 1524;
/** Access, privileges, an unknown database, and authentication or TLS that the server wants otherwise. */
const MISTAKES = [1044, 1045, 1049, 1130, 1142, 1143, 1227, 1251, PLUGIN_NOT_LOADED, 1698, 1862, 3118, 3159, 4151];
/** A lock's timeout, a deadlock, and a table that was swapped under a snapshot. */
const CONTENTION = [1205, 1213, 1412];
/** Too many connections, a shutdown, and a connection that the server ended. */
const OUTAGES = [1040, 1053, 1203, 1226, 1927, 4031];

function kindOf(error: Error): FaultKind | undefined {
  const { errno = 0, code = '' } = error as QueryError;
  if (MISTAKES.includes(errno) || /SSL|AUTH_SWITCH|authentication/.test(code + error.message)) return 'mistake';
  if (CONTENTION.includes(errno)) return 'contention';
  if (OUTAGES.includes(errno)) return 'outage';
  return errno > 0 ? 'other' : undefined;
}

function explainLogin(error: QueryError): never {
  if (error.errno === PLUGIN_NOT_LOADED) {
    error.message = `the user is unknown, or has a kind of authentication that is turned off (${error.message})`;
  }
  throw error;
}

const socketTo = ({ socketPath, host, port = 3306 }: ConnectionOptions, signal: AbortSignal): Socket =>
  connect(socketPath ? { path: socketPath, signal } : { host, port, signal })
    .setNoDelay()
    .setKeepAlive(true, KEEP_ALIVE_MS);

export const openMysqlTables = (url: string): ReadDatabase =>
  serverDatabase(url, (signal) => {
    const pool = mysqlPool(url, {
      connectionLimit: 6,
      dateStrings: true,
      jsonStrings: true,
      trace: false,
      stream: ({ config }: { config: ConnectionOptions }) => socketTo(config, signal),
    })
      // A dropped connection is reported to whoever uses it next. Unheard, its error event would end the process.
      .on('connection', (connection) => connection.on('error', () => {}))
      .promise();
    return {
      dialect: mysqlDialect,
      kysely: {
        createAdapter: () => new MysqlAdapter(),
        createQueryCompiler: () => new MysqlQueryCompiler(),
        createIntrospector: (database) => new MysqlIntrospector(database),
      },
      async connect() {
        const pooled = await pool.getConnection().catch(explainLogin);
        return {
          identity: pooled.connection,
          async query(text, values) {
            const [result] = await pooled.query(text, values as unknown[]);
            return Array.isArray(result)
              ? { rows: result }
              : { rows: [], numAffectedRows: BigInt(result.affectedRows) };
          },
          release: () => pooled.release(),
          destroy: () => pooled.destroy(),
        };
      },
      async prepare(link) {
        for (const statement of SESSION) await link.query(statement);
        const { rows } = await link.query(`select 1 from dual where @@max_allowed_packet >= ${MIN_PACKET_BYTES}`);
        return rows.length > 0 ? undefined : "raise the server's max_allowed_packet to 16M or more";
      },
      kindOf,
      // A lock's name belongs to the whole server, and has at most 64 characters.
      tryLock: (name) =>
        sql`select get_lock(concat(${`refold_${name}_`}, left(sha2(database(), 256), 32)), 0) as taken`,
      unlockAll: sql`select release_all_locks()`,
      end: () => pool.end(),
    };
  });
