import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { fileURLToPath } from 'node:url';
import Sqlite from 'better-sqlite3';
import { expect, onTestFinished, test } from 'vitest';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { receive, wholeLog } from './log-reading.ts';
import { idsOf, MIB, upTo } from './sample-events.ts';
import { closedAfterTest, temporaryStorePath } from './temporary-folder.ts';

const WRITER = fileURLToPath(new URL('processes/writer.mjs', import.meta.url));
const streams = (count) => upTo(count).map((n) => `run-${n}`);

/** `maxFileBlocks` counts blocks of 512 bytes, or of 1024 in some shells. */
async function startWriter({ maxFileBlocks }: { maxFileBlocks?: number } = {}) {
  const script = `${maxFileBlocks ? `ulimit -f ${maxFileBlocks} && ` : ''}exec "$@"`;
  const child = spawn('sh', ['-c', script, 'sh', process.execPath, WRITER], {
    stdio: ['ignore', 'inherit', 'inherit', 'ipc'],
  });
  const ended = once(child, 'close');
  const acknowledged = [];
  child.on('message', (message) => {
    if (message.answer) child.emit('answer', message.answer);
    else acknowledged.push(...message.acknowledged);
  });
  const answer = () => Promise.race([once(child, 'answer').then(([value]) => value), ended.then(() => 'ended')]);
  const kill = () => {
    child.kill('SIGKILL');
    return ended;
  };
  const ask = (request, argument) => {
    child.send({ request, argument });
    return answer();
  };
  onTestFinished(kill);
  expect(await answer()).toBe('ready');
  return { ask, kill, acknowledged };
}

function runPragma(path, pragma) {
  const database = new Sqlite(path);
  const value = database.pragma(pragma, { simple: true });
  database.close();
  return value;
}

const logAt = async (path) => wholeLog(await closedAfterTest(openEventStore(`sqlite:${path}`)));

test('several processes can create the same store at once', async () => {
  const writers = await Promise.all(upTo(3).map(() => startWriter()));
  for (const _ of upTo(25)) {
    const url = `sqlite:${temporaryStorePath()}`;
    expect(await Promise.all(writers.map(({ ask }) => ask('open', url)))).toEqual(['done', 'done', 'done']);
  }
});

test('a subscriber misses and repeats nothing while two processes compete for the same streams', async () => {
  const url = `sqlite:${temporaryStorePath()}`;
  const store = await closedAfterTest(openEventStore(url));
  const writers = await Promise.all([startWriter(), startWriter()]);
  await Promise.all(writers.map(({ ask }) => ask('open', url)));
  const receiving = receive(store, null, 2 * 16 * 100 * 2);
  const answers = await Promise.all(
    writers.map(({ ask }) => ask('write', { streams: streams(16), count: 100, size: 2 })),
  );
  expect(answers).toEqual(['done', 'done']);
  const received = await receiving;
  expect(idsOf(received).sort()).toEqual(writers.flatMap(({ acknowledged }) => acknowledged).sort());
  for (const name of streams(16)) {
    expect(received.filter(({ stream }) => stream === name).map(({ version }) => version)).toEqual(upTo(400));
  }
});

test.each([
  ['small events', { streams: streams(16), count: 5000, size: 100 }, 500],
  ['events in chunks', { streams: streams(2), count: 50, size: MIB }, 4],
])('kill -9 of a writer of %s loses nothing acknowledged and splits no append', async (_, work, enough) => {
  const path = temporaryStorePath();
  const acknowledged = [];
  for (const _ of upTo(3)) {
    const writer = await startWriter();
    expect(await writer.ask('open', `sqlite:${path}`)).toBe('done');
    void writer.ask('write', work);
    await expect.poll(() => writer.acknowledged.length).toBeGreaterThanOrEqual(enough);
    await writer.kill();
    acknowledged.push(...writer.acknowledged);
  }
  const log = await logAt(path);
  const stored = new Set(idsOf(log));
  expect(acknowledged.filter((id) => !stored.has(id))).toEqual([]);
  expect(log.every(({ event }) => event.content.text.length === work.size)).toBe(true);
  for (const name of work.streams) expect(log.filter(({ stream }) => stream === name).length % 2).toBe(0);
  expect(runPragma(path, 'integrity_check')).toBe('ok');
});

test('a full disk fails the append and corrupts nothing, and the same process goes on once there is room', async () => {
  const path = temporaryStorePath();
  const writer = await startWriter({ maxFileBlocks: 2048 });
  await writer.ask('open', `sqlite:${path}`);
  expect(await writer.ask('write', { streams: ['run-1'], count: 1000, size: 10_000 })).toEqual({
    name: 'StoreUnavailable',
    message: expect.stringMatching(/^The event store is unavailable: its disk is full.*Free some space/),
    code: expect.stringMatching(/^SQLITE_(IOERR|FULL)/),
  });
  const beforeFull = writer.acknowledged.length;
  expect(beforeFull).toBeGreaterThan(0);
  expect(runPragma(path, 'integrity_check')).toBe('ok');
  expect(idsOf(await logAt(path))).toEqual(writer.acknowledged);

  // It is the write-ahead log that has reached the limit, and this process, which has none, can empty it.
  runPragma(path, 'wal_checkpoint(TRUNCATE)');
  expect(await writer.ask('write', { streams: ['run-1'], count: 3, size: 10_000 })).toBe('done');
  expect(writer.acknowledged).toHaveLength(beforeFull + 6);
  expect(idsOf(await logAt(path))).toEqual(writer.acknowledged);
  expect(runPragma(path, 'integrity_check')).toBe('ok');
});
