import Sqlite from 'better-sqlite3';
import type { ExportedEvent } from './format.ts';
import { isMarker } from './markers.ts';

// Names and ids are held as JSON, which carries NUL and lone surrogates. Of a stream, `first` is the version at which it
// will begin in the target, `marker` the one at which it should, and `held` the last that the target has.
const SCHEMA = `
  PRAGMA journal_mode = OFF;
  CREATE TABLE streams (name TEXT PRIMARY KEY, first INTEGER, last INTEGER, marker INTEGER, held INTEGER) WITHOUT ROWID;
  CREATE TABLE events (line INTEGER PRIMARY KEY, stream TEXT, version INTEGER, id TEXT, follows INTEGER, json TEXT);
  CREATE INDEX by_stream ON events (stream, version, id);
  BEGIN;`;

/** `follows` is the version that the stream has in the target just before this event. */
export type MissingEvent = ExportedEvent & { follows: number };

/**
 * An export that has been read, on disk, so that all of it is checked before any of it is imported, in bounded memory.
 * SQLite unlinks a temporary database's file as it opens it, so nothing is left behind, even by a kill.
 */
export class Staging {
  private readonly database = new Sqlite('').exec(SCHEMA);
  private readonly statements = {
    last: this.database.prepare<[string], number>('SELECT last FROM streams WHERE name = ?').pluck(),
    setLast: this.database.prepare(
      `INSERT INTO streams VALUES (:name, :version, :version, :version, 0)
       ON CONFLICT DO UPDATE SET last = :version, marker = iif(:isMarker, :version, marker)`,
    ),
    add: this.database.prepare('INSERT INTO events VALUES (?, ?, ?, ?, ?, ?)'),
    streams: this.database
      .prepare<[string], string>('SELECT name FROM streams WHERE name > ? ORDER BY name LIMIT 32')
      .pluck(),
    from: this.database.prepare<[string, number], { line: number; version: number; id: string }>(
      'SELECT line, version, id FROM events WHERE stream = ? AND version >= ? ORDER BY version LIMIT 1',
    ),
    setHeld: this.database.prepare('UPDATE streams SET first = ?, held = ? WHERE name = ?'),
  };

  /** 0 for a stream that has not come up yet. */
  lastVersion(stream: string): number {
    return this.statements.last.get(JSON.stringify(stream)) ?? 0;
  }

  add(line: number, { stream, version, id, event }: ExportedEvent, follows: number, json: string): void {
    const name = JSON.stringify(stream);
    this.statements.add.run(line, name, version, JSON.stringify(id), follows, json);
    this.statements.setLast.run({ name, version, isMarker: Number(isMarker(event)) });
  }

  /** A few names at a time. */
  *streams(): Generator<string[]> {
    const { streams } = this.statements;
    for (let names = streams.all(''); names.length > 0; names = streams.all(names.at(-1) ?? '')) {
      yield names.map((name) => JSON.parse(name));
    }
  }

  /** The stream's first event at or after the version. */
  eventFrom(stream: string, version: number): { line: number; version: number; id: string } | undefined {
    const found = this.statements.from.get(JSON.stringify(stream), version);
    return found && { ...found, id: JSON.parse(found.id) };
  }

  /** Notes which of the stream's versions the target has. It needs none up to the last of them. */
  setHeld(stream: string, first: number, last: number): void {
    this.statements.setHeld.run(first, last, JSON.stringify(stream));
  }

  countMissing(): number {
    const count = 'SELECT count(*) FROM streams JOIN events ON stream = name AND version > held';
    return this.database.prepare(count).pluck().get() as number;
  }

  /** What the target lacks, in the file's order, each with the length of its line. */
  *missing(): Generator<{ exported: MissingEvent; length: number }> {
    const rows = this.database.prepare<[], { json: string; follows: number }>(
      `SELECT json, max(follows, held) AS follows FROM events CROSS JOIN streams ON name = stream
       WHERE version > held ORDER BY line`,
    );
    for (const { json, follows } of rows.iterate()) {
      yield { exported: Object.assign(JSON.parse(json), { follows }), length: json.length };
    }
  }

  /** The streams that will have events before a marker. */
  *erasures(): Generator<{ stream: string; marker: number }> {
    const rows = this.database.prepare<[], { name: string; marker: number }>(
      'SELECT name, marker FROM streams WHERE marker > first',
    );
    for (const { name, marker } of rows.iterate()) yield { stream: JSON.parse(name), marker };
  }

  close(): void {
    this.database.close();
  }
}
