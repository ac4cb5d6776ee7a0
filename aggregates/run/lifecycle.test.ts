import { expect, test } from 'vitest';
import { CANCEL, creation, DrivenRun, PEOPLE } from '../../test/aggregates/run.test-kit.ts';
import { due } from './due.ts';

function givenRunOnThread() {
  const driven = new DrivenRun();
  driven.send(creation({ threadId: 't1' }));
  return driven;
}

test('a run id is refused to another request and to another owner', () => {
  const driven = givenRunOnThread();
  const { origin } = creation();
  for (const change of [{ origin: { ...origin, requestDigest: 'second' } }, { principal: PEOPLE.namesake }]) {
    expect(driven.send({ ...creation(), ...change }).refusal.code).toBe('RUN_ALREADY_EXISTS');
  }
});

test.each([
  ['AwaitTurn', 'OfferTurn', 'AwaitTurn'],
  ['OfferTurn', 'AwaitTurn'],
])('a run that was offered its turn stays due, whenever word that it must wait arrives (%#)', (...types) => {
  const driven = givenRunOnThread();
  for (const type of types) driven.send({ type });
  expect(due(driven.run)).toEqual({ turn: 'take', work: false });
});

test('a run on a thread ends only once the thread has been told', () => {
  const driven = givenRunOnThread();
  driven.send(CANCEL);
  expect(due(driven.run)).toEqual({ turn: 'close', work: false });
  driven.send({ type: 'EndRun' });
  expect(driven.run.status).toBe('cancelled');
});
