// Makes a point of the instant before, and the instant after, the commit of every append. Each is named for its first event.
import Database from 'better-sqlite3';
import { reach } from './traps.mjs';

const { transaction } = Database.prototype;

const head = (database) =>
  database.prepare("SELECT 1 FROM sqlite_schema WHERE name = 'events'").get() &&
  database.prepare('SELECT coalesce(max(position), 0) FROM events').pluck().get();

const appendsAfter = (database, position) =>
  database
    .prepare(
      `SELECT substr(name, 1, instr(name, '-') - 1) || ' ' || type, min(position) AS first
       FROM events JOIN streams ON streams.id = stream_id WHERE position > ? GROUP BY stream_id ORDER BY first`,
    )
    .pluck()
    .all(position);

Database.prototype.transaction = function (work) {
  if (!this.name.endsWith('events.db')) return transaction.call(this, work);
  let appends = [];
  const watched = transaction.call(this, (...parameters) => {
    const from = head(this);
    const result = work(...parameters);
    appends = from === undefined ? [] : appendsAfter(this, from);
    for (const append of appends) reach(`before ${append}`);
    return result;
  });
  const variant =
    (begin) =>
    (...parameters) => {
      const result = watched[begin](...parameters);
      for (const append of appends) reach(`after ${append}`);
      return result;
    };
  const variants = ['deferred', 'immediate', 'exclusive'].map((begin) => [begin, variant(begin)]);
  return Object.assign(variant('default'), Object.fromEntries(variants));
};
