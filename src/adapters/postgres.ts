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

/** The driver's parsers are global, and apps often change these. */
function ownParsers(): pg.CustomTypesConfig {
  const { JSONB, TIMESTAMPTZ, FLOAT8 } = pg.types.builtins;
  const types = new pg.TypeOverrides();
  types.setTypeParser(JSONB, JSON.parse);
  types.setTypeParser(TIMESTAMPTZ, (text: string) => new Date(text));
  types.setTypeParser(FLOAT8, Number);
  return types;
}

/** It connects only when it is first used. */
export function postgresPool(url: string, options: pg.PoolConfig): pg.Pool {
  const pool = new pg.Pool({ ...postgresConfig(url), types: ownParsers(), ...options });
  // A dropped connection is reported to whoever uses it next. Unheard, its error event would end the process.
  const ignore = (): void => {};
  return pool.on('error', ignore).on('connect', (client) => client.on('error', ignore));
}
