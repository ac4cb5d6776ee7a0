import { getHeapStatistics } from 'node:v8';
import { expect, onTestFinished, test } from 'vitest';
import { ProjectorThread } from '../../src/projector-thread/relief.ts';
import { openTables, openWorld, recordingLogger, temporaryPath } from './world.ts';

const BUILT = new URL('../../dist/chunks/projector-thread.js', import.meta.url);

async function underLoad(program) {
  const [eventStoreUrl, readModelUrl] = [`sqlite:${temporaryPath()}`, `sqlite:${temporaryPath()}`];
  const world = await openWorld({ url: eventStoreUrl });
  const { logger, logged } = recordingLogger();
  const thread = new ProjectorThread({ eventStoreUrl, readModelUrl, logLevel: 'silent', secrets: [] }, logger, program);
  onTestFinished(() => thread.stop());
  const own = { events: 0 };
  const relief = {
    folded(events) {
      own.events += events;
      thread.folded(1_000_000);
    },
    get isAtWork() {
      return thread.isAtWork;
    },
  };
  const { dump } = await openTables(world.store, readModelUrl, { relief });
  async function record(id) {
    await world.calling(id, [['refund', {}]], { threadId: id });
    expect(await dump()).toEqual(await (await openTables(world.store)).dump());
  }
  await record('first');
  return { thread, own, record, logged };
}

test('under load a thread takes the tables over, and hands them back', async () => {
  const { thread, own, record } = await underLoad(BUILT);
  await expect.poll(() => thread.isAtWork).toBe(true);
  own.events = 0;
  await record('second');
  expect(own.events).toBe(0);
  await thread.stop();
  await record('third');
  expect(own.events).toBeGreaterThan(0);
});

test('a thread that cannot start is told of once, and the tables go on', async () => {
  const { record, logged } = await underLoad(new URL('missing.js', BUILT));
  await expect.poll(() => logged.warn).toHaveLength(1);
  await record('second');
  expect(logged.warn).toHaveLength(1);
});

test('the thread may hold whatever run the process can, because running out would end them both', async () => {
  const source = `
    import { getHeapStatistics } from 'node:v8';
    import { parentPort } from 'node:worker_threads';
    if (getHeapStatistics().heap_size_limit < ${0.9 * getHeapStatistics().heap_size_limit}) throw new Error('small');
    parentPort.once('message', () => {}).postMessage('ready');`;
  const { logger, logged } = recordingLogger();
  const thread = new ProjectorThread({}, logger, new URL(`data:text/javascript,${encodeURIComponent(source)}`));
  onTestFinished(() => thread.stop());
  thread.folded(1_000_000);
  await expect.poll(() => thread.isAtWork || logged.warn.length > 0).toBe(true);
  expect(logged.warn).toEqual([]);
});
