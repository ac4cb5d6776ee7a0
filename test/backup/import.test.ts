import { existsSync } from 'node:fs';
import { Readable } from 'node:stream';
import { setImmediate } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { openCoordination } from '../../src/adapters/coordination/index.ts';
import { restoreMissing } from '../../src/backup/restore.ts';
import { stageExport } from '../../src/backup/stage-export.ts';
import { Staging } from '../../src/backup/staging.ts';
import { openBank } from '../library/bank.ts';
import { event, eventsOf, exported, idsOf, imported, sqliteUrl, storeAt, write } from './logs.ts';

/** Its export has the header, a1, a2, b1, a3 and the closing line. */
async function sample() {
  const store = await storeAt();
  await write(store, 'run-a', 'a1', 'a2');
  await store.append('run-b', 0, [event('b1', 'Noted', { text: 'é\u2028😀' })]);
  await write(store, 'run-a', 'a3');
  return { store, text: await exported(store) };
}

const withLines = (change) => (text) => `${change(text.trimEnd().split('\n')).join('\n')}\n`;
const withLine = (number, change) => withLines((lines) => lines.with(number - 1, change(lines[number - 1])));

test.each([
  ['CRLF and a byte order mark', (text) => `\uFEFF${text.replaceAll('\n', '\r\n')}`],
  ['blank lines', (text) => `\n${text.replaceAll('\n', '\n \t\n')}`],
  ['no last line end', (text) => text.trimEnd()],
])('a file with %s gives the same events', async (_name, resave) => {
  const [{ store, text }, target] = [await sample(), await storeAt()];
  expect(await imported(resave(text), target.url)).toEqual({ imported: 4, skipped: 0 });
  expect(await eventsOf(target)).toEqual(await eventsOf(store));
});

test.each([
  [/input is empty/, () => '\n'],
  [/Line 1 is not the header/, withLines((lines) => lines.slice(1))],
  [/Line 1 says format version 2.*Upgrade/, withLine(1, (line) => line.replace('1', '2'))],
  [/Line 1 is not UTF-8/, (text) => Buffer.from(`\uFEFF${text}`, 'utf16le')],
  [/Line 4 is not UTF-8/, (text) => Buffer.from(text.replace('\u2028😀', ''), 'latin1')],
  [/Line 3 is not valid JSON/, withLine(3, (line) => line.slice(0, 40))],
  [/Line 3 is not an event: it must be an object/, withLine(3, () => 'null')],
  [/Line 3 is not an event: version must be/, withLine(3, (line) => line.replace('"version":2', '"version":"2"'))],
  [/Line 3 is not an event: event.at must be/, withLine(3, (line) => line.replace('01-31', '02-31'))],
  [/Line 4 is not an event: stream must not/, withLine(4, (line) => line.replace('run-b', 'chunks-b'))],
  [
    /Line 5 has schema version 2.*Upgrade/,
    withLine(5, (line) => line.replace('"schemaVersion":1', '"schemaVersion":2')),
  ],
  [/Line 4 has version 3 of run-a where version 2 is due/, withLines((lines) => lines.toSpliced(2, 1))],
  [/Line 3 has version 1 of run-a where version 2 is due/, withLines((lines) => lines.toSpliced(1, 0, lines[1]))],
  [/Line 5 counts 4 events, and 3 came before/, withLines((lines) => lines.toSpliced(3, 1))],
  [/Line 7 follows the closing line/, (text) => text + text],
])('a bad file is refused with %s, and no store is made', async (message, spoil) => {
  const url = sqliteUrl();
  await expect(imported(spoil((await sample()).text), url)).rejects.toThrow(message);
  expect(existsSync(url.replace('sqlite:', ''))).toBe(false);
});

test('a file that is cut in a character, in a line or at its end names its last line and imports nothing, and the whole one then works', async () => {
  const [{ text }, target] = [await sample(), await storeAt()];
  const bytes = Buffer.from(text.trimEnd());
  const lineEnds = [...bytes.keys()].filter((at) => bytes[at] === 0x0a).flatMap((at) => [at - 1, at, at + 1, at + 2]);
  for (const length of [1, ...lineEnds, bytes.indexOf('😀') + 2, bytes.length - 1]) {
    const cut = bytes.subarray(0, length);
    const line = cut.toString().trimEnd().split('\n').length;
    await expect(imported(cut, target.url)).rejects.toThrow(new RegExp(`^Line ${line} .*truncated`));
  }
  expect(await imported(text, target.url)).toEqual({ imported: 4, skipped: 0 });
});

test('an empty log can be exported and imported', async () => {
  expect(await imported(await exported(await storeAt()), sqliteUrl())).toEqual({ imported: 0, skipped: 0 });
});

test('a later export adds what is new and erases what was erased, and an earlier one brings nothing back', async () => {
  const [{ store, text }, target] = [await sample(), await storeAt()];
  await imported(text, target.url);
  expect(await imported(text, target.url)).toEqual({ imported: 0, skipped: 4 });
  await write(store, 'run-a', 'a4', 'gone!');
  await write(store, 'run-a', 'purged');
  await write(store, 'run-b', 'b2');
  expect(await imported(await exported(store), target.url)).toEqual({ imported: 3, skipped: 1 });
  expect(await imported(text, target.url)).toEqual({ imported: 0, skipped: 4 });
  expect(await idsOf(target)).toEqual(['b1', 'gone!', 'purged', 'b2']);
  expect(await eventsOf(target)).toEqual(await eventsOf(store));
});

test.each([
  ['from its start', ['other'], 2],
  ['after a shared start', ['a1', 'other'], 3],
])('a stream that differs %s stops the import before anything is written', async (_name, ids, line) => {
  const [{ text }, target] = [await sample(), await storeAt()];
  await write(target, 'run-a', ...ids);
  await expect(imported(text, target.url)).rejects.toThrow(`Line ${line} belongs to another history of run-a`);
  expect(await idsOf(target)).toEqual(ids);
});

test("a marker from an unrelated log does not erase the store's stream of the same name", async () => {
  const [source, target] = [await storeAt(), await storeAt()];
  await write(source, 'run-a', 'a1', 'a2', 'gone!');
  await write(target, 'run-a', 'other');
  await expect(imported(await exported(source), target.url)).rejects.toThrow('another history of run-a');
  expect(await idsOf(target)).toEqual(['other']);
});

test('two logs of one app can be joined, although each stored the definition itself', async () => {
  const [one, other] = [await openBank(), await openBank()];
  const [run] = await Promise.all([one.ask(), other.ask()]);
  await other.runtime.stop();
  expect(await imported(await exported(one.log), other.env.EVENT_STORE_URL)).toMatchObject({ skipped: 1 });
  expect(await other.events(run.id)).toEqual(await one.events(run.id));
});

async function manyAppends() {
  const store = await storeAt();
  const appendAt = (at) =>
    store.append(
      `run-${at % 7}`,
      Math.floor(at / 7) * 3,
      [1, 2, 3].map((n) => event(`${at}.${n}`)),
    );
  await Promise.all(Array.from({ length: 700 }, (_, at) => appendAt(at)));
  return store;
}

test('an interrupted import leaves whole appends in order, and the next one finishes it', async () => {
  const [source, target] = [await manyAppends(), await storeAt()];
  const [text, all] = [await exported(source), await eventsOf(source)];
  await expect(imported(text, target.url, () => expect.fail('interrupted'))).rejects.toThrow('interrupted');
  const part = await eventsOf(target);
  expect(part).toEqual(all.slice(0, 512 * 3));
  expect(await imported(text, target.url)).toEqual({ imported: all.length - part.length, skipped: part.length });
  expect(await eventsOf(target)).toEqual(all);
});

test('a store that takes overlapping appends in another order gets every stream whole', async () => {
  const [{ store, text }, target, staging] = [await sample(), await storeAt(), new Staging()];
  onTestFinished(() => staging.close());
  await stageExport(Readable.from([Buffer.from(text)]), staging, () => {});
  const append = async (stream, version, events) => {
    if (version === 0) await setImmediate();
    return target.append(stream, version, events);
  };
  await restoreMissing(staging, { ...target, append }, () => {});
  expect(await idsOf(target)).toEqual(await idsOf(store));
});

test('a stream with more events in a row than one append can hold is imported', async () => {
  const [source, target] = [await storeAt(), await storeAt()];
  for (let version = 0; version < 5000; version += 1000) {
    await source.append(
      'run-a',
      version,
      Array.from({ length: 1000 }, (_, at) => event(`e${version + at}`)),
    );
  }
  await imported(await exported(source), target.url);
  expect(await idsOf(target)).toEqual(await idsOf(source));
});

test('a running server stops an import, and the heartbeat of a dead one does not', async () => {
  const [{ text }, { env, runtime, log }] = [await sample(), await openBank()];
  const url = env.EVENT_STORE_URL;
  await expect(imported(text, url)).rejects.toThrow('A server is running');
  expect(await idsOf(log)).toEqual([]);
  await runtime.stop();
  const coordination = await openCoordination({ eventStoreUrl: url, readModelUrl: url });
  await coordination.beat('killed', 500).finally(() => coordination.close());
  expect(await imported(text, url)).toEqual({ imported: 4, skipped: 0 });
});
