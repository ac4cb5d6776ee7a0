import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';

const PATIENCE_MS = 120_000;

/** Waits until the tables, on SQLite, show this many runs as successful. It gives how long that took. */
export async function untilProjected({ folder }, runs) {
  const began = performance.now();
  const tables = new Sqlite(join(folder, 'read.db'), { readonly: true });
  const succeeded = tables.prepare("select count(*) from runs where status = 'success'").pluck();
  while (succeeded.get() < runs) {
    if (performance.now() - began > PATIENCE_MS) throw new Error(`The tables show ${succeeded.get()} of ${runs} runs.`);
    await sleep(10);
  }
  tables.close();
  return performance.now() - began;
}
