import { ALL_TABLES } from '../../../projections/tables/all-tables.ts';
import { batcher } from '../../../projections/tables/batch.ts';
import { checkpoints } from '../../../projections/tables/checkpoint.ts';
import { rebuildTables } from '../../../projections/tables/index.ts';
import { applyWrites } from '../../../projections/tables/writes.ts';
import { readDatabaseOn } from '../machine/databases.ts';
import { openEventStore } from '../stand-ins/event-store.ts';
import { createLogger } from '../stand-ins/logger.ts';
import type { MakeCheck } from './check.ts';

const CATCH_UP_SECONDS = 60;

export const tables: MakeCheck = ({ databases, log, scheduler, history }, insist) => {
  const valuesOf = (query: string): unknown[] => databases.tables.prepare(query).pluck().all();
  const isCaughtUp = (): boolean =>
    valuesOf(`select position from ${checkpoints.name}`)[0] === (log.records.at(-1)?.position ?? null);
  const allRows = (): string[] =>
    ALL_TABLES.flatMap(({ name }) =>
      databases.tables
        .prepare(`select * from ${name}`)
        .all()
        .map((row) => `${name} ${JSON.stringify(row)}`),
    );

  /** In reused tables it is only a rebuild's fold, without the making and swapping of tables that takes its time. */
  async function rebuild(): Promise<void> {
    const [database, store] = [readDatabaseOn(databases.tables), await openEventStore()];
    if (databases.isBlank) return void (await rebuildTables({ database, log: store, logger: createLogger() }));
    const batches = [];
    for await (const { writes } of batcher(store, database.dialect)(await store.readAll(null, log.records.length)))
      batches.push(writes);
    for (const { name } of ALL_TABLES) databases.tables.prepare(`delete from ${name}`).run();
    for (const writes of batches) await applyWrites(database.sql, database.dialect, writes);
  }

  return {
    async atRest() {
      for (let second = 0; second < CATCH_UP_SECONDS && !isCaughtUp(); second++) await scheduler.sleep(1000);
      insist(isCaughtUp(), 'The tables have not caught up with the log.');
      const logged = [...history.runs.values()].map(({ id, ended }) => `${id} ${ended?.status}`).sort();
      const listed = valuesOf(`select run_id || ' ' || status from runs`).sort();
      insist(String(listed) === String(logged), `The table of runs has ${listed}, and the log ${logged}.`);

      const live = new Set(allRows());
      await rebuild();
      for (const row of allRows()) if (!live.delete(row)) insist(false, `Only a rebuild has this row of ${row}`);
      for (const row of live) insist(false, `A rebuild lacks this row of ${row}`);
    },
  };
};
