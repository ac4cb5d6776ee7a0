import { isIP } from 'node:net';
import { createPool, type Pool, type PoolOptions, type SslOptions } from 'mysql2';

const CONNECT_TIMEOUT_MS = 5000;
const KEEP_ALIVE_MS = 10_000;

/** Unless told otherwise the driver takes a certificate that was made out to anyone. It can check only a name. */
function tlsOf({ searchParams, hostname }: URL): SslOptions | undefined {
  const asked = searchParams.get('ssl');
  const hasName = !isIP(hostname.replace(/^\[|\]$/g, ''));
  return asked === null ? undefined : { verifyIdentity: hasName, ...JSON.parse(asked) };
}

/** It connects only when it is first used. */
export const mysqlPool = (uri: string, options: PoolOptions): Pool =>
  createPool({
    uri,
    // Without TLS, MySQL 8 takes a password only under a key that it sends, and the driver refuses that by default.
    allowPublicKeyRetrieval: new URL(uri).searchParams.get('allowPublicKeyRetrieval') !== 'false',
    ssl: tlsOf(new URL(uri)),
    charset: 'utf8mb4',
    timezone: 'Z',
    connectTimeout: CONNECT_TIMEOUT_MS,
    keepAliveInitialDelay: KEEP_ALIVE_MS,
    ...options,
  });
