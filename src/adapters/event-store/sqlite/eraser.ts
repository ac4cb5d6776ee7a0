import type { Database } from 'better-sqlite3';
import { walEmptier } from '../../sqlite.ts';

/**
 * Blanks rows where they lie, and takes them out of their stream. A DELETE would make SQLite move the neighbouring rows
 * between pages, which leaves copies of them that secure_delete never overwrites when their own turn comes.
 */
export function prepareEraser(database: Database): (stream: string, version: number) => void {
  const blank = database.prepare(
    `UPDATE events SET stream_id = 0, version = position, size = 0, id = '', type = '', at = 0, schema_version = 0,
       correlation_id = '', causation_id = NULL, facts = '', content = NULL
     WHERE stream_id = (SELECT id FROM streams WHERE name = ?) AND version < ?`,
  );
  const emptyWal = walEmptier(database);
  return (stream, version) => {
    blank.run(stream, version);
    emptyWal();
  };
}
