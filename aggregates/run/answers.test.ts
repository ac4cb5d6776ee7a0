import { expect, test } from 'vitest';
import { APPROVAL_TIMEOUT_MS, givenCall, givenRun, PEOPLE, toolNamed } from '../../test/aggregates/run.test-kit.ts';

const { owner, admin, approver } = PEOPLE;
const yes = { approved: true };

function givenUnknown(name) {
  const driven = givenCall(name);
  if (driven.waits.length > 0) driven.answer(admin, yes);
  driven.review(driven.step('call-1'));
  driven.claim();
  driven.review(driven.step('call-1'));
  return driven;
}

// Whoever is not named is told that there is no such interrupt.
test.each([
  ['an approval', () => givenCall('refund'), yes, ['owner', 'admin'], []],
  ['an approval with a scope', () => givenCall('payout'), yes, ['admin', 'approver'], ['owner']],
  ['a denial with a scope', () => givenCall('payout'), { approved: false }, ['admin', 'approver'], ['owner']],
  ['a withdrawn approval', () => givenCall('payout'), undefined, ['owner', 'admin', 'approver'], []],
  ['a front-end tool', () => givenCall('confetti'), { result: 1 }, ['owner', 'admin'], []],
  ['an unknown outcome', () => givenUnknown('email'), { action: 'retry' }, ['admin'], ['owner']],
  ['a dismissed unknown outcome', () => givenUnknown('email'), undefined, ['admin'], ['owner']],
  [
    'an unknown outcome with a scope',
    () => givenUnknown('payout'),
    { action: 'done' },
    ['admin', 'approver'],
    ['owner'],
  ],
])('%s is answered only by those entitled', (_what, given, payload, entitled, forbidden) => {
  for (const [name, who] of Object.entries(PEOPLE)) {
    const decision = given().answer(who, payload);
    const code = forbidden.includes(name) ? 'AUTH_FORBIDDEN' : 'INTERRUPT_NOT_FOUND';
    expect(decision.value?.[0].answeredBy ?? decision.refusal.code, name).toBe(entitled.includes(name) ? who.id : code);
  }
});

test('an admin cannot give a scoped approval on a run of their own', () => {
  const driven = givenRun({}, { principal: admin });
  driven.modelCalls(['payout']);
  driven.review(driven.step('call-1'));
  expect(driven.answer(admin, yes).refusal.code).toBe('AUTH_FORBIDDEN');
  expect(driven.answer(approver, yes).ok).toBe(true);
});

function givenThreeApprovals() {
  const driven = givenRun();
  driven.modelCalls(...[1, 2, 3].map((amount) => ['refund', { amount }]));
  for (const key of ['call-3', 'call-1', 'call-2']) driven.review(driven.step(key));
  return driven;
}

test('each call has its own interrupt, listed in order, and one answer starts one call', () => {
  const driven = givenThreeApprovals();
  expect(driven.waits.map(({ input }) => input.amount)).toEqual([1, 2, 3]);
  driven.answer(owner, yes, driven.waits[1]);
  driven.review(driven.step('call-2'));
  driven.report(driven.step('call-2'), { status: 'success', output: 'ok' });
  expect(driven.run.status).toBe('waiting_input');
  expect(driven.waits.map(({ input }) => input.amount)).toEqual([1, 3]);
});

test.each([
  ['one is misspelt', 1, { approved: true, inputs: {} }, 'resume.1.payload'],
  ['one is given twice', 0, yes, 'resume.1.interruptId'],
])('answers are taken together or not at all, when %s', (_what, second, payload, field) => {
  const driven = givenThreeApprovals();
  const answers = [
    { waitId: driven.waits[0].id, resolution: 'resolved', payload: yes },
    { waitId: driven.waits[second].id, resolution: 'resolved', payload },
  ];
  expect(driven.send({ type: 'EndWaits', by: owner, answers }).refusal.fields).toMatchObject([{ field }]);
});

test('the same answer again is a repeat, however it is spelt, and another is a conflict', () => {
  const driven = givenCall('refund');
  const [wait] = driven.waits;
  driven.answer(owner, yes);
  expect(driven.answer(owner, { reason: undefined, approved: true }, wait)).toEqual({ ok: true, value: [] });
  expect(driven.answer(owner, { approved: false }, wait).refusal.code).toBe('INTERRUPT_ALREADY_RESOLVED');
});

test('an approval at its deadline is too late, even before the expiry is recorded', () => {
  const driven = givenCall('refund');
  driven.nowMs += APPROVAL_TIMEOUT_MS;
  expect(driven.answer(owner, yes).refusal.message).toContain('has expired');
  driven.pass(0);
  expect(driven.step('call-1')).toMatchObject({ status: 'refused', error: { code: 'approval_expired' } });
});

test.each([1e15, Number.MAX_SAFE_INTEGER])('an approval with a timeout of %d ms stays open', (approvalTimeoutMs) => {
  const driven = givenRun({ tools: [toolNamed('refund', { approval: 'always', approvalTimeoutMs })] });
  driven.modelCalls(['refund']);
  driven.review(driven.step('call-1'));
  expect(driven.answer(owner, yes).ok).toBe(true);
});

test("an approver cannot replace the run's shared state", () => {
  const driven = givenCall('payout');
  driven.answer(approver, yes, driven.waits[0], { cart: [] });
  expect(driven.run.sharedState).toBeUndefined();
});
