import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import {
  type CompiledQuery,
  type DatabaseConnection,
  type Driver,
  Kysely,
  type Dialect as KyselyDialect,
  type QueryResult,
  type RawBuilder,
} from 'kysely';
import type { Dialect, Lock, ReadDatabase, Sql } from '../../../projections/tables/database.ts';
import { type FaultKind, TablesFault } from '../../../projections/tables/fault.ts';
import { shownUrl } from '../../database-urls.ts';

const STATEMENT_MS = 30_000;
/** These take as long as their table is large. */
const IS_UNBOUNDED = /^(alter table|create index|analyze) /;
const GOODBYE_MS = 200;

export type Link = {
  /** The same object each time that the pool gives this connection. */
  identity: object;
  query(text: string, values?: readonly unknown[]): Promise<QueryResult<unknown>>;
  release(): void;
  destroy(): void;
};

export type Server = {
  dialect: Dialect;
  kysely: Omit<KyselyDialect, 'createDriver'>;
  connect(): Promise<Link>;
  /** Readies a new connection, and gives the reason if the server cannot hold the tables. */
  prepare(link: Link): Promise<string | undefined>;
  /** Undefined for an error that did not come from the server. */
  kindOf(error: Error): FaultKind | undefined;
  tryLock(name: Lock): RawBuilder<{ taken: unknown }>;
  unlockAll: RawBuilder<unknown>;
  end(): Promise<void>;
};

/** Kysely's own drivers wait for ever on a server that hangs, and their errors hold the statement with its values. */
function driverFor(server: Server, url: string, closed: AbortSignal): Driver {
  const prepared = new WeakSet<object>();
  const links = new WeakMap<DatabaseConnection, { release(): void; run(text: string): Promise<void> }>();

  function faultOf(error: Error, kind = server.kindOf(error) ?? 'outage'): TablesFault {
    if (error instanceof TablesFault) return error;
    const reason = (error.message || (error as NodeJS.ErrnoException).code || error.name).replace(/\.?\s*$/, '');
    return new TablesFault(kind, `Cannot use ${shownUrl(url)} (READ_MODEL_URL): ${reason}.`);
  }

  const bounded = <Value>(work: Promise<Value>, timeoutMs?: number): Promise<Value> =>
    new Promise((resolve, reject) => {
      const giveUp = (): void => reject(faultOf(new Error('it does not answer')));
      const timer = timeoutMs === undefined ? undefined : setTimeout(giveUp, timeoutMs).unref();
      if (closed.aborted) giveUp();
      closed.addEventListener('abort', giveUp);
      work
        .then(resolve, (error) => reject(faultOf(error)))
        .finally(() => {
          clearTimeout(timer);
          closed.removeEventListener('abort', giveUp);
        });
    });

  async function acquire(): Promise<Link> {
    const link = await bounded(server.connect());
    if (prepared.has(link.identity)) return link;
    try {
      const unfit = await bounded(server.prepare(link), STATEMENT_MS);
      if (unfit) throw faultOf(new Error(unfit), 'mistake');
    } catch (error) {
      link.destroy();
      throw error;
    }
    prepared.add(link.identity);
    return link;
  }

  async function acquireConnection(): Promise<DatabaseConnection> {
    const link = await acquire();
    let lost: TablesFault | undefined;
    async function query(text: string, values?: readonly unknown[]): Promise<QueryResult<unknown>> {
      if (lost) throw lost;
      try {
        return await bounded(link.query(text, values), IS_UNBOUNDED.test(text) ? undefined : STATEMENT_MS);
      } catch (error) {
        if ((error as TablesFault).kind === 'outage') lost = error as TablesFault;
        throw error;
      }
    }
    const connection: DatabaseConnection = {
      executeQuery: <Row>({ sql, parameters }: CompiledQuery) => query(sql, parameters) as Promise<QueryResult<Row>>,
      streamQuery() {
        throw new Error('The tables are read in pages.');
      },
    };
    links.set(connection, {
      release: () => (lost ? link.destroy() : link.release()),
      run: async (text) => void (await query(text)),
    });
    return connection;
  }

  return {
    init: async () => {},
    acquireConnection,
    beginTransaction: async (connection) => links.get(connection)?.run('begin'),
    commitTransaction: async (connection) => links.get(connection)?.run('commit'),
    rollbackTransaction: async (connection) => links.get(connection)?.run('rollback'),
    releaseConnection: async (connection) => links.get(connection)?.release(),
    destroy: async () => {},
  };
}

/** It connects only when it is used. `open` must make its sockets with the signal, which is what cuts them off. */
export function serverDatabase(url: string, open: (closed: AbortSignal) => Server): ReadDatabase {
  const closing = new AbortController();
  setMaxListeners(0, closing.signal);
  const server = open(closing.signal);
  const { dialect } = server;
  const sql: Sql = new Kysely({
    dialect: { ...server.kysely, createDriver: () => driverFor(server, url, closing.signal) },
  });
  return {
    sql,
    dialect,
    inSession: (work) =>
      sql.connection().execute(async (session) => {
        const lock = async (name: Lock): Promise<boolean> =>
          Boolean((await server.tryLock(name).execute(session)).rows[0]?.taken);
        try {
          return await work({ sql: session, dialect, lock });
        } finally {
          // It fails only with the connection, which takes the locks with it.
          await server.unlockAll.execute(session).catch(() => {});
        }
      }),
    async close() {
      await Promise.race([server.end().catch(() => {}), sleep(GOODBYE_MS, undefined, { ref: false })]);
      closing.abort();
    },
  };
}
