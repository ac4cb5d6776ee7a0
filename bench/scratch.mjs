import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { createJiti } from 'jiti';

export const { createDatabase, query } = await createJiti(import.meta.url, { fsCache: false }).import(
  '../test/harness/database-server.ts',
);

/** Gives `use` a folder, and the settings for an empty event store and empty tables. All are removed afterwards. */
export async function withScratch(servers, store, tables, use) {
  const folder = mkdtempSync(join(tmpdir(), 'refold-bench-'));
  const made = [];
  const urlOn = async (kind) => {
    made.push(await createDatabase(servers[kind]));
    return made.at(-1).url;
  };
  try {
    const log = store === 'sqlite' ? `sqlite:${join(folder, 'events.db')}` : await urlOn(store);
    const beside = store === 'sqlite' ? `sqlite:${join(folder, 'read.db')}` : log;
    const env = { EVENT_STORE_URL: log, READ_MODEL_URL: tables ? await urlOn(tables) : beside };
    return await use({ folder, env, servers: { postgres: servers.postgres, mysql: servers.mysql } });
  } finally {
    for (const { drop } of made) await drop();
    rmSync(folder, { recursive: true });
  }
}
