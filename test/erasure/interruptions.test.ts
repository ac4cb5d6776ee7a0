import { cpSync } from 'node:fs';
import { expect, test } from 'vitest';
import { eraseThread } from '../../commands/erase.ts';
import { findRun, findThread } from '../../commands/find.ts';
import { StoreUnavailable } from '../../commands/ports.ts';
import { resumeRun } from '../../commands/resume-run.ts';
import {
  ADA,
  clinic,
  engineOn,
  expectOnlyMarkers,
  filesIn,
  gate,
  holdAppend,
  POLL,
  typesIn,
  WORD,
  wholeLog,
  wordsIn,
} from './clinic.ts';

const RUNS = ['ended', 'waiting', 'queued'];

async function busyThread(engine) {
  await engine.ask({ threadId: 't1', runId: 'ended', input: `${WORD}message` });
  const waiting = await engine.ask({ threadId: 't1', runId: 'waiting', input: 'prescribe' });
  await engine.begin({ threadId: 't1', runId: 'queued', input: `${WORD}message` });
  return { waitId: waiting.openWaits.first(), resolution: 'resolved', payload: { approved: true } };
}

/** Lets so many writes through and none after, as if the process had died there. Resolves when one is refused. */
function dieAfter({ context: { store } }, writes) {
  const died = gate();
  let left = writes;
  for (const name of ['append', 'eraseBefore']) {
    const write = store[name];
    store[name] = async (...given) => {
      if (left-- > 0) return write(...given);
      died.resolve('died');
      throw new StoreUnavailable('The process is dead.');
    };
  }
  return died.promise;
}

test('an erasure that is cut off after any of its writes is finished by the next process', {
  timeout: 120_000,
}, async () => {
  const original = filesIn();
  const first = await engineOn(original.env);
  await busyThread(first);
  await first.stop();

  let writes = 1;
  for (; ; writes++) {
    const { folder, env } = filesIn();
    cpSync(original.folder, folder, { recursive: true });
    const doomed = await engineOn(env);
    const died = dieAfter(doomed, writes);
    const erasing = eraseThread(doomed.context, ADA, 't1', doomed.closing).catch(() => undefined);
    if ((await Promise.race([died, erasing.then((result) => (result?.value.erased ? 'erased' : died))])) !== 'died')
      break;
    await doomed.stop(0);

    const next = await engineOn(env);
    await expectOnlyMarkers(next, 't1', RUNS);
    expect(wordsIn(await wholeLog(next))).toEqual([]);
    expect([next.model.requests, next.prescribed]).toEqual([[], []]);
    await next.stop();
  }
  // A tombstone for the thread and each live run, and then a marker, a deletion and its record for all four streams.
  expect(writes).toBeGreaterThanOrEqual(15);
});

test('from the tombstone on, before any run has heard of it, nothing can be seen, answered or started', async () => {
  const engine = await engineOn(filesIn().env);
  const { context, tables } = engine;
  const answer = await busyThread(engine);
  await tables.caughtUp(POLL.timeout);
  const holds = [
    holdAppend(engine, 'run-ended', 'RunErased'),
    ...['run-waiting', 'run-queued'].map((stream) => holdAppend(engine, stream, 'RunErasureRequested')),
  ];
  expect(await eraseThread(context, ADA, 't1', AbortSignal.abort())).toEqual({ ok: true, value: { erased: false } });
  await Promise.all(holds.map(({ reached }) => reached));

  const codeOf = async (result) => (await result).refusal?.code;
  expect(await codeOf(findThread(context, ADA, 't1'))).toBe('THREAD_NOT_FOUND');
  for (const id of RUNS) expect(await codeOf(findRun(context, ADA, id))).toBe('RUN_NOT_FOUND');
  expect(await codeOf(resumeRun(context, ADA, 'waiting', [answer]))).toBe('RUN_NOT_FOUND');
  for (const runId of ['new', 'ended']) {
    expect(await codeOf(engine.begin({ threadId: 't1', runId, input: `${WORD}message` }))).toBe('THREAD_UNAVAILABLE');
  }
  await tables.caughtUp(POLL.timeout);
  expect((await tables.listRuns(ADA, {}, { limit: 10 })).value.rows).toEqual([]);
  expect((await tables.listThreads(ADA, {}, { limit: 10 })).value.rows).toEqual([]);

  for (const { release } of holds) release();
  await expectOnlyMarkers(engine, 't1', RUNS);
  expect([engine.prescribed, await typesIn(engine, 'run-new')]).toEqual([[], []]);
});

test('a run that is created just after the erasure has ended is refused, and erased too', async () => {
  const engine = await engineOn(filesIn().env);
  await engine.ask({ threadId: 't1', input: 'Hello' });
  const creation = holdAppend(engine, 'run-racer', 'RunCreated');
  const racing = engine.begin({ threadId: 't1', runId: 'racer', input: `${WORD}message` });
  await creation.reached;
  await eraseThread(engine.context, ADA, 't1');
  creation.release();
  expect((await racing).refusal.code).toBe('THREAD_UNAVAILABLE');
  await expectOnlyMarkers(engine, 't1', ['racer']);
  expect(engine.model.requests).toHaveLength(1);
});

test('a run that its thread never recorded, because its process died first, is erased too', async () => {
  const { env } = filesIn();
  const doomed = await engineOn(env);
  await doomed.ask({ threadId: 't1', input: 'Hello' });
  const other = await engineOn(env, clinic(), { onlyRuns: new Set() });
  const died = dieAfter(doomed, 1);
  const begun = await doomed.begin({ threadId: 't1', runId: 'stray', input: `${WORD}message` });
  expect(begun.value.run).toMatchObject({ status: 'queued', turn: 'wanted' });
  await died;
  await doomed.stop(0);
  await eraseThread(other.context, ADA, 't1');
  expect(await typesIn(other, 'run-stray')).toEqual(['RunCreated']);
  expect((await findRun(other.context, ADA, 'stray')).refusal.code).toBe('RUN_NOT_FOUND');
  await expectOnlyMarkers(await engineOn(env), 't1', ['stray']);
});

test('a running tool is told to stop and gets its grace, and its late result brings no text back', async () => {
  const engine = await engineOn({ ...filesIn().env, LIMIT_CANCEL_GRACE_MS: '100' });
  const { context, operation } = engine;
  await engine.begin({ threadId: 't1', runId: 'r1', input: `operate ${WORD}message` });
  await operation.begun.promise;
  const ending = holdAppend(engine, 'run-r1', 'RunErased');
  await eraseThread(context, ADA, 't1', AbortSignal.abort());
  await ending.reached;
  await expectOnlyMarkers(engine, 't1', []);
  expect((await eraseThread(context, ADA, 't1', AbortSignal.abort())).value).toEqual({ erased: false });
  const { stop, steps } = await context.runs.load('r1');
  expect([operation.signal.aborted, stop.status, steps.get('doctor/call-1').status]).toEqual([
    true,
    'cancelled',
    'unknown',
  ]);
  ending.release();
  await expectOnlyMarkers(engine, 't1', ['r1']);

  const { send } = context.runs;
  const reported = gate();
  context.runs.send = (id, command) => {
    const sent = send.call(context.runs, id, command);
    if (command.type === 'ReportOutcome') reported.resolve(sent);
    return sent;
  };
  operation.finish.resolve(`${WORD}result`);
  expect((await reported.promise).value.events).toEqual([]);
  expect(wordsIn(await wholeLog(engine))).toEqual([]);
  expect((await eraseThread(context, ADA, 't1')).value).toEqual({ erased: true });
});

test('a run that has not heard of the tombstone sends its model nothing more', async () => {
  const engine = await engineOn(filesIn().env);
  await engine.begin({ threadId: 't1', runId: 'r1', input: `operate ${WORD}message` });
  await engine.operation.begun.promise;
  // The thread's own word to the run is lost, as it is when the process that erases dies.
  const { runs, threads } = engine.context;
  const { send } = runs;
  const lost = gate();
  runs.send = (id, command) => {
    if (command.type !== 'EraseRun') return send.call(runs, id, command);
    runs.send = send;
    lost.resolve();
    return new Promise(() => {});
  };
  await threads.send('t1', { type: 'EraseThread', requestedBy: 'ada', traceId: 'trace' });
  await lost.promise;
  engine.operation.finish.resolve(`${WORD}result`);
  await expect.poll(() => typesIn(engine, 'run-r1'), POLL).toEqual(['RunErased', 'RunPurged']);
  expect(engine.model.requests).toHaveLength(1);
});

test('another process drops the text that it had cached, without being asked for it again', async () => {
  const { env } = filesIn();
  const engine = await engineOn(env);
  const reader = await engineOn(env, clinic(), { onlyRuns: new Set() });
  await engine.ask({ threadId: 't1', runId: 'r1', input: `${WORD}message` });
  await findRun(reader.context, ADA, 'r1');
  const cached = ({ context }) => wordsIn([...context.runs.cache.values(), ...context.threads.cache.values()]);
  expect(cached(reader)).toEqual(['answer', 'message']);
  await eraseThread(engine.context, ADA, 't1');
  await expect.poll(() => [cached(engine), cached(reader)], POLL).toEqual([[], []]);
});

test('a thread of many runs is erased whole, and another thread is not', { timeout: 120_000 }, async () => {
  const engine = await engineOn({ EVENT_STORE_URL: 'sqlite::memory:', READ_MODEL_URL: 'sqlite::memory:' });
  const runIds = Array.from({ length: 70 }, (_, index) => `r${index}`);
  for (const runId of runIds) await engine.ask({ threadId: 't1', runId, input: `${WORD}message` });
  await eraseThread(engine.context, ADA, 't1', AbortSignal.abort());
  expect((await engine.ask({ threadId: 't2', input: 'Hello' })).status).toBe('success');
  await expectOnlyMarkers(engine, 't1', runIds);
  expect((await findThread(engine.context, ADA, 't2')).value.entries.size).toBe(2);
});
