import pg from 'pg';
import { postgresPool } from '../../postgres.ts';
import { hasDropped, unavailable } from './outage.ts';

/** Rejects with StoreUnavailable. The statement must be safe to send twice. */
export type Query = <Row extends pg.QueryResultRow>(text: string, values?: unknown[]) => Promise<Row[]>;

export type Connections = { query: Query; close(): Promise<void> };

export function connections(url: string, max: number, timeoutMs: number): Connections {
  // Its own parsers, because the user's app may have changed the driver's.
  const types = new pg.TypeOverrides();
  types.setTypeParser(pg.types.builtins.INT8, Number);
  types.setTypeParser(pg.types.builtins.JSONB, JSON.parse);
  const pool = postgresPool(url, { max, types, query_timeout: timeoutMs, allowExitOnIdle: true });
  return {
    async query<Row extends pg.QueryResultRow>(text: string, values?: unknown[]): Promise<Row[]> {
      const send = async (): Promise<Row[]> => (await pool.query<Row>(text, values)).rows;
      return send()
        .catch((error) => (hasDropped(error) ? send() : Promise.reject(error)))
        .catch((error) => Promise.reject(unavailable(error)));
    },
    close: () => pool.end(),
  };
}
