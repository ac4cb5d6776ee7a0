import { inject, onTestFinished } from 'vitest';
import { createDatabase, startDatabaseServer } from './database-server.ts';

export { createDatabase, isInstalled, query } from './database-server.ts';

// A kind is 'postgres', 'mysql' or 'mariadb'. There is also 'redis', which has no databases to make.

/** For `describe.skipIf(lacks(kind))`. */
export const lacks = (...kinds) => kinds.some((kind) => !inject('serverUrls')[kind]);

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
