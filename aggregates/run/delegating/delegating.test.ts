import { expect, test } from 'vitest';
import { agentNode, DEADLINE_MS, groupNode, Parent } from '../../../test/aggregates/delegation.test-kit.ts';
import { CANCEL, PEOPLE } from '../../../test/aggregates/run.test-kit.ts';
import { due } from '../../delegation/due.ts';

const ENDS = {
  succeeded: { status: 'succeeded', output: 'done' },
  failed: { status: 'failed', error: { code: 'delegation_failed', message: 'No.' } },
  cancelled: { status: 'cancelled', error: { code: 'cancelled', message: 'Cancelled there.' } },
};

async function accepted(node, task = {}) {
  const parent = new Parent(node);
  const ids = await parent.settle();
  for (const id of ids) parent.exchange(id, task);
  await parent.settle();
  return { parent, ids, id: ids[0] };
}

const callBack = (parent, id, end) =>
  parent.tell(id, { type: 'TakeCallback', task: { taskId: 'task', settlement: ENDS[end] } });

test('a parent waits with no claim, and ends with the bare result', async () => {
  const { parent, id } = await accepted(agentNode);
  expect(parent.run).toMatchObject({ status: 'waiting_external', workerId: null });
  callBack(parent, id, 'succeeded');
  await parent.settle();
  expect(parent.run.outcome).toMatchObject({ status: 'success', output: 'done' });
  expect(due(parent.delegations.get(id))).toBeUndefined();
  expect(callBack(parent, id, 'succeeded')).toEqual({ ok: true, value: [] });
  expect(callBack(parent, id, 'failed').refusal.code).toBe('DELEGATION_CONFLICT');
});

test.each([
  [2, ['succeeded', 'failed', 'succeeded'], 'success'],
  [2, ['failed', 'cancelled'], 'failed'],
  [2, ['cancelled', 'cancelled'], 'cancelled'],
  [3, ['succeeded', 'failed'], 'failed'],
  [1, ['failed', 'failed', 'succeeded'], 'success'],
])('a group that needs %i of three, and hears %j, is decided by the last: %s', async (required, ends, status) => {
  const { parent, ids } = await accepted(groupNode(3, required));
  for (const [index, end] of ends.entries()) {
    expect(parent.run.status).toBe('waiting_external');
    callBack(parent, ids[index], end);
    await parent.settle();
  }
  expect(parent.run.status).toBe(status);
});

test.each([
  ['cancel', 'cancelled', 'cancel'],
  ['finish', 'running', 'poll'],
])('on_settle %s leaves an unfinished member %s', async (onSettle, status, exchange) => {
  const { parent, ids } = await accepted(groupNode(2, 1, onSettle));
  callBack(parent, ids[0], 'succeeded');
  await parent.settle();
  expect(parent.run.outcome.output.members).toMatchObject([
    { key: 'm0', status: 'succeeded', task_id: 'task', result: 'done' },
    { key: 'm1', status },
  ]);
  expect(due(parent.delegations.get(ids[1])).exchange.kind).toBe(exchange);
});

test('a run is not cancelled before its delegation is', async () => {
  const { parent, id } = await accepted(agentNode);
  parent.send(CANCEL);
  expect(parent.run.status).toBe('waiting_external');
  await parent.settle();
  expect([parent.run.status, parent.delegations.get(id).status]).toEqual(['cancelled', 'cancelled']);
});

test("a peer's approval is answered at the parent, under the same rules, and goes down with who answered", async () => {
  const questions = [
    { id: 'q', reason: 'tool_call', tool: 'bank.pay', input: { amount: 5 }, approverScope: 'finance' },
  ];
  const { parent, id } = await accepted(agentNode, { questions });
  const wait = parent.waits.find(({ relayed }) => relayed);
  expect([parent.run.status, wait.input]).toEqual(['waiting_input', { amount: 5 }]);
  expect(parent.answer(PEOPLE.owner, { approved: true }, wait).refusal.code).toBe('AUTH_FORBIDDEN');
  expect(parent.answer(PEOPLE.approver, { aproved: true }, wait).refusal.code).toBe('VALIDATION_FAILED');
  parent.answer(PEOPLE.approver, { approved: true }, wait);
  await parent.settle();
  expect(parent.run.status).toBe('waiting_external');
  expect(parent.delegations.get(id).unsentAnswers).toMatchObject([
    { questionId: 'q', by: { id: 'fay' }, payload: { approved: true } },
  ]);
});

test('a delegation that runs out of time fails its step, and the peer is told to stop', async () => {
  const { parent, id } = await accepted(agentNode);
  parent.nowMs += DEADLINE_MS;
  parent.tell(id, { type: 'ExpireDelegation' });
  await parent.settle();
  expect(parent.run.outcome.error.code).toBe('timeout');
  expect(due(parent.delegations.get(id)).exchange.kind).toBe('cancel');
});
