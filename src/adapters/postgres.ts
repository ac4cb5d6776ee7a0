import pg from 'pg';

const CONNECT_TIMEOUT_MS = 5000;
const KEEP_ALIVE_MS = 10_000;

export const postgresConfig = (connectionString: string): pg.ClientConfig => ({
  connectionString,
  application_name: 'refold',
  connectionTimeoutMillis: CONNECT_TIMEOUT_MS,
  keepAlive: true,
  keepAliveInitialDelayMillis: KEEP_ALIVE_MS,
});

/** It connects only when it is first used. */
export function postgresPool(url: string, options: pg.PoolConfig): pg.Pool {
  const pool = new pg.Pool({ ...postgresConfig(url), ...options });
  // A dropped connection is reported to whoever uses it next. Unheard, its error event would end the process.
  const ignore = (): void => {};
  return pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
}
