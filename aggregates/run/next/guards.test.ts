import { expect, test } from 'vitest';
import { ALLOW, CANCEL, givenCall, givenRun, PEOPLE, TIMED_OUT } from '../../../test/aggregates/run.test-kit.ts';

const refusal = (code) => ({ ruling: 'refuse', error: { code, message: 'No.' } });
const ending = ({ status, error }) => [status, error?.code];
const { owner, admin } = PEOPLE;

// The call starts out with every fault, and each row takes away the one that was reported in the row above.
const FAULTS = ['cancelled', 'invalid_input', 'missing_scopes', 'max_steps', 'token_budget', 'loop_limit', 'denied'];

function reviewedWith(faults) {
  const has = (fault) => faults.includes(fault);
  const driven = givenRun(
    {
      maxSteps: has('max_steps') ? 1 : 8,
      budget: { tokens: has('token_budget') ? 10 : 11 },
      loopLimit: has('loop_limit') ? 1 : 2,
    },
    { principal: { ...owner, scopes: has('missing_scopes') ? [] : ['danger'] } },
  );
  driven.modelCalls(['purge'], ['purge']);
  if (has('cancelled')) driven.send(CANCEL);
  const objection = ['invalid_input', 'denied'].find(has);
  driven.review(driven.step('call-2'), objection ? refusal(objection) : ALLOW);
  return driven;
}

test.each(FAULTS)('%s is reported before any later guard is heard', (fault) => {
  const driven = reviewedWith(FAULTS.slice(FAULTS.indexOf(fault)));
  expect(driven.step('call-2')).toMatchObject({ attempt: 0, waitCount: 0, error: { code: fault } });
});

test('a person is asked only about a call that has passed every other guard', () => {
  expect(reviewedWith([]).waits).toMatchObject([{ reason: 'tool_call' }]);
});

test.each([
  ['nothing', '{}', 'unknown_tool'],
  ['email', '{"to":', 'invalid_input'],
  ['email', '[1]', 'invalid_input'],
  ['email', `${'{"a":'.repeat(65)}1${'}'.repeat(65)}`, 'invalid_input'],
])(
  'a call of %s with unusable name or arguments is refused, and the model gets another turn (%#)',
  (name, input, code) => {
    const driven = givenCall(name, input);
    expect(ending(driven.step('call-1'))).toEqual(['refused', code]);
    expect(driven.step('turn-2').status).toBe('running');
  },
);

test('an edit passes the guards again', () => {
  const driven = givenCall('refund', { amount: 1 });
  driven.answer(owner, { approved: true, input: { amount: 1e6 } });
  driven.review(driven.step('call-1'), refusal('denied'));
  expect(ending(driven.step('call-1'))).toEqual(['refused', 'denied']);
});

test.each([undefined, { cents: 100 }])('the input that was shown runs as shown, when sent back as %j', (input) => {
  const driven = givenCall('refund', { cents: 1 }, { ...ALLOW, input: { cents: 100 } });
  expect(driven.waits[0].input).toEqual({ cents: 100 });
  driven.answer(owner, { approved: true, input });
  driven.review(driven.step('call-1'), { ...ALLOW, input: { cents: 10_000 } });
  expect(driven.step('call-1')).toMatchObject({ status: 'running', input: { cents: 100 } });
});

test.each([
  ['lookup', true, 'running'],
  ['charge', true, 'running'],
  ['charge', false, 'waiting'],
  ['email', true, 'waiting'],
])('after a crash, %s with mayRunAgain %s in the code of today is %s', (name, mayRunAgain, status) => {
  const driven = givenCall(name);
  driven.claim();
  driven.review(driven.step('call-1'), { ...ALLOW, mayRunAgain });
  expect(driven.step('call-1').status).toBe(status);
});

test('an interrupted call whose tool is gone stays unknown, even after "retry"', () => {
  const driven = givenCall('charge');
  driven.claim();
  driven.review(driven.step('call-1'), refusal('tool_gone'));
  driven.answer(admin, { action: 'retry' });
  driven.review(driven.step('call-1'), refusal('tool_gone'));
  expect(ending(driven.step('call-1'))).toEqual(['unknown', 'outcome_unknown']);
});

function givenRetryOfTimedOutRefund() {
  const driven = givenCall('refund', { amount: 1 });
  driven.answer(owner, { approved: true });
  driven.review(driven.step('call-1'));
  driven.report(driven.step('call-1'), TIMED_OUT);
  driven.modelCalls(['refund', { amount: 1 }]);
  driven.review(driven.step('call-2'));
  expect(driven.waits).toMatchObject([{ reason: 'tool_outcome_unknown' }]);
  driven.answer(admin, { action: 'retry' });
  driven.review(driven.step('call-2'));
  return driven;
}

test('the retry of a call that timed out is approved anew, and runs with the first key', () => {
  const driven = givenRetryOfTimedOutRefund();
  driven.answer(owner, { approved: true });
  driven.review(driven.step('call-2'));
  expect(driven.step('call-2').call.idempotencyKey).toBe(driven.step('call-1').call.idempotencyKey);
  expect(driven.run.unknownCalls).toEqual({});
});

test('a retry that is edited is another call: it gets its own key, and the first stays in doubt', () => {
  const driven = givenRetryOfTimedOutRefund();
  driven.answer(owner, { approved: true, input: { amount: 2 } });
  driven.review(driven.step('call-2'));
  const firstKey = driven.step('call-1').call.idempotencyKey;
  expect(driven.step('call-2').status).toBe('running');
  expect(driven.step('call-2').call.idempotencyKey).not.toBe(firstKey);
  expect(Object.values(driven.run.unknownCalls)).toEqual([firstKey]);
});

test('an answer about one call leaves an equal call in doubt', () => {
  const driven = givenRun();
  driven.modelCalls(['email'], ['email']);
  driven.review(driven.step('call-1'));
  driven.review(driven.step('call-2'));
  driven.report(driven.step('call-1'), TIMED_OUT);
  driven.claim();
  driven.review(driven.step('call-2'));
  driven.answer(admin, { action: 'failed' });
  expect(Object.values(driven.run.unknownCalls)).toEqual([driven.step('call-1').call.idempotencyKey]);
});
