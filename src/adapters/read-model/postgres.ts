import { Socket } from 'node:net';
import { PostgresAdapter, PostgresIntrospector, PostgresQueryCompiler, sql } from 'kysely';
import pg from 'pg';
import type { ReadDatabase } from '../../../projections/tables/database.ts';
import type { FaultKind } from '../../../projections/tables/fault.ts';
import { postgresPool } from '../postgres.ts';
import { postgresDialect } from './postgres-dialect.ts';
import { serverDatabase } from './server-database.ts';

/** The timeouts keep a swap from holding up lists, and a frozen process from holding up the other projectors. */
const SESSION = `set time zone 'UTC'; set datestyle = 'ISO'; set default_transaction_isolation = 'repeatable read';
  set lock_timeout = '1s'; set idle_in_transaction_session_timeout = '8s'`;

function kindOf(error: Error): FaultKind | undefined {
  if (!(error instanceof pg.DatabaseError)) return /SASL|SSL|certificate/.test(error.message) ? 'mistake' : undefined;
  const code = error.code ?? '';
  // Someone's own view stands on a table, and refold will not drop it.
  if (code === '2BP01') error.message = `${error.detail?.split('\n')[0]}, which must be made anew. Drop that first`;
  // Authorization, an unknown database or schema, and privileges.
  if (/^(28|3D|3F|42501|2BP01)/.test(code)) return 'mistake';
  if (/^(40|55P03)/.test(code)) return 'contention';
  return /^(08|53300|57P|25P03)/.test(code) ? 'outage' : 'other';
}

export const openPostgresTables = (url: string): ReadDatabase =>
  serverDatabase(url, (signal) => {
    const pool = postgresPool(url, { max: 6, stream: () => new Socket({ signal }) });
    return {
      dialect: postgresDialect,
      kysely: {
        createAdapter: () => new PostgresAdapter(),
        createQueryCompiler: () => new PostgresQueryCompiler(),
        createIntrospector: (database) => new PostgresIntrospector(database),
      },
      async connect() {
        const client = await pool.connect();
        return {
          identity: client,
          async query(text, values) {
            const { rows = [], rowCount } = await client.query(text, values as unknown[]);
            return { rows, numAffectedRows: BigInt(rowCount ?? 0) };
          },
          release: () => client.release(),
          destroy: () => client.release(true),
        };
      },
      async prepare(link) {
        await link.query(SESSION);
        const { rows } = await link.query("select 1 where current_setting('server_encoding') = 'UTF8'");
        return rows.length > 0 ? undefined : "the tables need a database that was created with encoding 'UTF8'";
      },
      kindOf,
      tryLock: (name) =>
        sql`select pg_try_advisory_lock(hashtext(${`refold_${name}`}), hashtext(coalesce(current_schema(), ''))) as taken`,
      unlockAll: sql`select pg_advisory_unlock_all()`,
      end: () => pool.end(),
    };
  });
