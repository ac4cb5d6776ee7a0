import { expect, onTestFinished, test } from 'vitest';
import { hasEnded } from '../../aggregates/run/state.ts';
import { expireThread } from '../../commands/erase.ts';
import { awaitRun } from '../../commands/find.ts';
import { startRetention } from '../../src/retention.ts';
import { clinic, engineOn, expectOnlyMarkers, filesIn, gate, holdAppend, POLL, typesIn, WORD } from './clinic.ts';

const DAY_MS = 86_400_000;
const NEVER = new AbortController().signal;

const statuses = (repository, ids) => Promise.all(ids.map(async (id) => (await repository.load(id)).status));

/** Sweeps from one moment in the future, with a retention of 30 days. Resolves once a whole sweep has ended. */
async function sweepAt(engine, nowMs, listExpired = engine.tables.listExpired) {
  const { context, logger } = engine;
  const swept = gate();
  const clock = { ...context.clock, now: () => new Date(nowMs).toISOString() };
  let pauses = 0;
  // The first pause is the one before the first sweep, and ten minutes lie between two.
  const after = (delayMs, callback) => {
    if (delayMs === 600_000) swept.resolve();
    return context.timers.after(pauses++ === 0 ? 0 : delayMs, callback);
  };
  await engine.tables.caughtUp(POLL.timeout);
  const ports = {
    context: { ...context, clock, timers: { ...context.timers, after } },
    tables: { listExpired },
    logger,
  };
  const retention = startRetention(ports, 30 * DAY_MS);
  onTestFinished(retention.stop);
  await swept.promise;
}

test('RETENTION_DAYS erases what has ended, on several nodes at once, and leaves what is live or waits', async () => {
  const { env } = filesIn();
  const engine = await engineOn(env);
  await engine.ask({ threadId: 'asks', runId: 'answered', input: 'Hello' });
  await engine.ask({ threadId: 'asks', runId: 'waiting', input: 'prescribe' });
  await engine.ask({ runId: 'waits-alone', input: 'prescribe' });
  await engine.begin({ threadId: 'works', runId: 'running', input: 'operate' });
  await engine.operation.begun.promise;
  const old = Array.from({ length: 20 }, (_, index) => `old${index}`);
  await Promise.all(old.map((id) => engine.ask({ threadId: id, runId: id, input: `${WORD}message` })));
  await engine.ask({ runId: 'alone', input: `${WORD}message` });

  const sweeper = { ...env, RETENTION_DAYS: '0.000001', WORKER_LEASE_SECONDS: '10' };
  await Promise.all([engineOn(sweeper), engineOn(sweeper)]);
  for (const id of old) await expectOnlyMarkers(engine, id, [id]);
  await expect.poll(() => typesIn(engine, 'run-alone'), POLL).toEqual(['RunErased', 'RunPurged']);
  expect(await statuses(engine.context.threads, ['asks', 'works'])).toEqual(['active', 'active']);
  expect(await statuses(engine.context.runs, ['answered', 'waiting', 'waits-alone', 'running'])).toEqual([
    'success',
    'waiting_input',
    'waiting_input',
    'running',
  ]);

  // A later sweep takes it.
  engine.operation.finish.resolve('Done.');
  await expectOnlyMarkers(engine, 'works', ['running']);
});

test('nothing goes before its time, whatever the tables suggest', async () => {
  const engine = await engineOn(filesIn().env);
  const { threads, runs } = engine.context;
  const beganMs = Date.now();
  await engine.ask({ threadId: 't1', runId: 'turn', input: 'Hello' });
  await engine.ask({ runId: 'alone', input: 'Hello' });
  const everything = async () => ({ ok: true, value: { rows: ['t1', 'turn', 'alone', 'never'], nextCursor: null } });

  await sweepAt(engine, beganMs + 30 * DAY_MS, everything);
  expect([await statuses(threads, ['t1', 'never']), await statuses(runs, ['turn', 'alone'])]).toEqual([
    ['active', 'new'],
    ['success', 'success'],
  ]);
  await sweepAt(engine, beganMs + 31 * DAY_MS);
  await expectOnlyMarkers(engine, 't1', ['turn', 'alone']);
});

test('a message that reaches an old thread just before the sweeper does keeps it', async () => {
  const { env } = filesIn();
  const engine = await engineOn(env);
  const sweeper = await engineOn(env, clinic(), { onlyRuns: new Set() });
  await engine.ask({ threadId: 't1', input: 'Hello' });
  const tombstone = holdAppend(sweeper, 'thread-t1', 'ThreadErasureRequested');
  const expiring = expireThread(sweeper.context, 't1', '9999-01-01T00:00:00.000Z', NEVER);
  await tombstone.reached;
  await engine.begin({ threadId: 't1', runId: 'r2', input: 'operate' });
  tombstone.release();
  expect(await expiring).toBe(false);
  engine.operation.finish.resolve('Done.');
  expect((await awaitRun(engine.context, 'r2', hasEnded)).status).toBe('success');
  expect((await engine.context.threads.load('t1')).entries.size).toBe(6);
});
