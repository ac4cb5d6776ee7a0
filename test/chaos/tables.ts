import { createDatabase, query } from '../harness/database-server.ts';
import { refold } from './nodes.ts';

/** Every row of every table, but for refold's notes of its own progress. */
async function rowsAt(url) {
  const listed = await query(url, "show full tables where table_type = 'BASE TABLE'");
  const names = listed.map((row) => Object.values(row)[0]).filter((name) => !name.startsWith('refold_'));
  return Object.fromEntries(
    await Promise.all(names.map(async (name) => [name, await query(url, `select * from ${name}`)])),
  );
}

/** The tables that the nodes kept, and those of a rebuild into an empty database. The nodes have stopped. */
export async function liveAndRebuilt({ place, mysql }) {
  // This folds whatever the nodes recorded as they stopped.
  await refold(place, 'sql', 'select 1');
  const { url } = await createDatabase(mysql.url);
  const { events } = JSON.parse(
    await refold({ ...place, env: { ...place.env, READ_MODEL_URL: url } }, 'rebuild', '--json'),
  );
  return { live: await rowsAt(place.env.READ_MODEL_URL), rebuilt: await rowsAt(url), events };
}

/** How many jobs have `ended`, and how many runs, delegated ones included, are `unfinished`. */
export async function progressIn({ place }) {
  const [progress] = await query(
    place.env.READ_MODEL_URL,
    `select count(case when parent_run_id is null and status in ('success', 'failed', 'cancelled') then 1 end) as ended,
            count(case when status not in ('success', 'failed', 'cancelled') then 1 end) as unfinished from runs`,
  );
  return progress;
}
