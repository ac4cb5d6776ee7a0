import { join } from 'node:path';
import { Readable } from 'node:stream';
import { onTestFinished } from 'vitest';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { exportLog } from '../../src/backup/export-log.ts';
import { importLog } from '../../src/backup/import-log.ts';
import { readSettings } from '../../src/settings.ts';
import { scratchFolder } from '../harness/server.ts';

export const sqliteUrl = () => `sqlite:${join(scratchFolder(), 'events.db')}`;

export async function storeAt(url = sqliteUrl()) {
  const store = await openEventStore(url);
  onTestFinished(() => store.close());
  return { ...store, url };
}

export const event = (id, type = 'Noted', content = undefined) => ({
  id,
  schemaVersion: 1,
  correlationId: 'trace',
  causationId: null,
  event: { type, at: '2030-01-31T12:00:00.000Z', ...(content && { content }) },
});

/** Appends events with these ids. One that ends in "!" is a marker, before which the stream is erased. */
export async function write(store, stream, ...ids) {
  const version = (await store.read(stream, 0)).at(-1)?.version ?? 0;
  await store.append(
    stream,
    version,
    ids.map((id) => event(id, id.endsWith('!') ? 'RunErased' : 'Noted')),
  );
  if (ids.at(-1).endsWith('!')) await store.eraseBefore(stream, version + ids.length);
}

export async function eventsOf(store) {
  const events = [];
  for (
    let page = await store.readAll(null, 500);
    page.length > 0;
    page = await store.readAll(page.at(-1).position, 500)
  ) {
    events.push(...page.map(({ position: _position, ...rest }) => rest));
  }
  return events;
}

export const idsOf = async (store) => (await eventsOf(store)).map(({ id }) => id);

export async function exported(log) {
  let text = '';
  for await (const piece of exportLog(log, () => {})) text += piece;
  return text;
}

/** In pieces that cut through lines and characters. */
export function imported(text, url, onImported = () => {}) {
  const bytes = Buffer.from(text);
  const size = Math.ceil(bytes.length / 50);
  const pieces = Array.from({ length: 50 }, (_, at) => bytes.subarray(at * size, (at + 1) * size));
  const progress = { checked() {}, imported: onImported };
  return importLog(Readable.from(pieces), readSettings({ EVENT_STORE_URL: url }), progress);
}
