import { randomBytes } from 'node:crypto';
import { inject, onTestFinished } from 'vitest';
import { query, startDatabaseServer } from './database-server.ts';

export { isInstalled, query } from './database-server.ts';

// A kind is 'postgres', 'mysql' or 'mariadb'.

/** For `describe.skipIf(lacks(kind))`. */
export const lacks = (...kinds) => kinds.some((kind) => !inject('serverUrls')[kind]);

/** An empty database on that server. The caller drops it. */
export async function createDatabase(serverUrl) {
  const name = `refold_test_${randomBytes(6).toString('hex')}`;
  await query(serverUrl, `create database ${name}`);
  const url = Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
  return {
    url,
    drop: () => query(serverUrl, `drop database ${name}${url.startsWith('postgres') ? ' with (force)' : ''}`),
  };
}

export const sharedServer = (kind) => inject('serverUrls')[kind];

/** The URL of an empty database, for the length of the test. */
export async function scratchDatabase(kind) {
  const { url, drop } = await createDatabase(sharedServer(kind));
  onTestFinished(drop);
  return url;
}

/** A server that the test may crash and restart, with the URL of an empty database on it. It needs `isInstalled(kind)`. */
export async function ownServer(kind) {
  const server = await startDatabaseServer(kind);
  onTestFinished(server.remove);
  return { ...server, url: (await createDatabase(server.url)).url };
}
