import { setTimeout as sleep } from 'node:timers/promises';
import Sqlite from 'better-sqlite3';

const PATIENCE_MS = 120_000;
const SUCCEEDED = "select count(*) from runs where status = 'success'";

async function counterOn(url) {
  if (url.startsWith('sqlite:')) {
    const tables = new Sqlite(url.slice('sqlite:'.length), { readonly: true });
    return { count: async () => tables.prepare(SUCCEEDED).pluck().get(), close: async () => tables.close() };
  }
  const tables = new (await import('pg')).Client(url);
  await tables.connect();
  return { count: async () => Number((await tables.query(SUCCEEDED)).rows[0].count), close: () => tables.end() };
}

/** Waits until the tables show this many runs as successful. It gives how long that took. */
export async function untilProjected({ env }, runs) {
  const began = performance.now();
  const { count, close } = await counterOn(env.READ_MODEL_URL);
  for (let shown = await count(); shown < runs; shown = await count()) {
    if (performance.now() - began > PATIENCE_MS) throw new Error(`The tables show ${shown} of ${runs} runs.`);
    await sleep(20);
  }
  await close();
  return performance.now() - began;
}
