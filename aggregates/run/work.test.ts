import { expect, test } from 'vitest';
import { CANCEL, givenCall, givenRun } from '../../test/aggregates/run.test-kit.ts';
import { due } from './due.ts';
import { CRASHES_BEFORE_ALONE } from './work.ts';

const done = { status: 'success', output: 'sent' };
const overloaded = (retry = {}) => ({ status: 'failed', error: { code: 'model_error', message: 'Busy.' }, retry });

function crash(driven, times) {
  for (let count = 0; count < times; count++) driven.claim();
}

test('two crashes with no progress mark a run to be tried alone, and five fail it', () => {
  const driven = givenRun();
  crash(driven, 1);
  expect(driven.run.crashes).toBeLessThan(CRASHES_BEFORE_ALONE);
  crash(driven, 1);
  expect(driven.run.crashes).toBe(CRASHES_BEFORE_ALONE);
  crash(driven, 2);
  expect(driven.run.status).toBe('running');
  crash(driven, 1);
  expect(driven.run).toMatchObject({ status: 'failed', outcome: { error: { code: 'crashed' } } });
});

test('starting a step again is not progress, and ending one is', () => {
  const driven = givenCall('charge');
  for (let count = 0; count < 4; count++) {
    crash(driven, 1);
    driven.review(driven.step('call-1'));
  }
  expect(driven.run.crashes).toBe(4);
  driven.report(driven.step('call-1'), done);
  expect(driven.run.crashes).toBe(0);
});

test('a claim that is given back is no crash', () => {
  const driven = givenRun();
  for (let count = 0; count < 6; count++) {
    driven.send({ type: 'ReleaseRun', ...driven.fence });
    driven.claim();
  }
  expect(driven.run).toMatchObject({ status: 'running', crashes: 0, attempt: 7 });
});

test('a claim fails unless it names the worker that holds the run', () => {
  const claim = { type: 'ClaimRun', workerId: 'other', claim: 2, from: null };
  expect(givenRun().send(claim).refusal.code).toBe('RUN_CLAIM_LOST');
});

test('a stale report cannot use up the attempt of the worker that holds the run', () => {
  const driven = givenCall('email');
  expect(driven.report(driven.step('call-1'), done, { workerId: 'other', claim: 0 }).ok).toBe(false);
  driven.report(driven.step('call-1'), done);
  expect(driven.step('call-1').status).toBe('success');
});

test('a cancel waits for a running tool, and keeps its real outcome', () => {
  const driven = givenCall('email');
  driven.send(CANCEL);
  expect(driven.run.status).toBe('running');
  driven.report(driven.step('call-1'), done);
  expect([driven.run.status, driven.step('call-1').status]).toEqual(['cancelled', 'success']);
});

test('a restart that is cancelled before it runs leaves the first attempt unknown', () => {
  const driven = givenCall('charge');
  crash(driven, 1);
  driven.review(driven.step('call-1'));
  driven.send(CANCEL);
  driven.report(driven.step('call-1'), { status: 'cancelled', error: CANCEL.error });
  expect(driven.step('call-1').status).toBe('unknown');
});

test('a failing model is tried again after pauses that double up to a cap, until its attempts are spent', () => {
  const driven = givenRun({ modelAttempts: 9 });
  for (const delayMs of [500, 1000, 2000, 4000, 8000, 16_000, 30_000, 30_000]) {
    driven.modelGives(overloaded());
    expect(driven.run).toMatchObject({ status: 'waiting_external', workerId: null });
    expect(Date.parse(due(driven.run).expiresAt) - driven.nowMs).toBe(delayMs);
    expect(driven.pass(delayMs - 1).value).toEqual([]);
    driven.pass(1);
  }
  driven.modelGives(overloaded());
  expect(driven.run).toMatchObject({ status: 'failed', outcome: { error: { code: 'model_error' } } });
  expect(driven.run.usage).toEqual({ inputTokens: 63, outputTokens: 27 });
});

test("a provider's own pause is kept, unless it is over an hour", () => {
  const [patient, impatient] = [givenRun(), givenRun()];
  patient.modelGives(overloaded({ afterMs: 3_600_000 }));
  impatient.modelGives(overloaded({ afterMs: 3_600_001 }));
  expect(due(patient.run).expiresAt).toBe('2030-01-01T01:00:00.000Z');
  expect(impatient.run.status).toBe('failed');
});

test('a crash uses up no model attempt', () => {
  const driven = givenRun({ modelAttempts: 2 });
  crash(driven, 3);
  driven.modelGives(overloaded());
  expect(driven.run.status).toBe('waiting_external');
});
