import { createPool, type Pool, type PoolOptions } from 'mysql2';

const CONNECT_TIMEOUT_MS = 5000;
const KEEP_ALIVE_MS = 10_000;

/** It connects only when it is first used. */
export const mysqlPool = (uri: string, options: PoolOptions): Pool =>
  createPool({
    uri,
    // Without TLS, MySQL 8 takes a password only under a key that it sends, and the driver refuses that by default.
    allowPublicKeyRetrieval: new URL(uri).searchParams.get('allowPublicKeyRetrieval') !== 'false',
    charset: 'utf8mb4',
    timezone: 'Z',
    connectTimeout: CONNECT_TIMEOUT_MS,
    keepAliveInitialDelay: KEEP_ALIVE_MS,
    ...options,
  });
