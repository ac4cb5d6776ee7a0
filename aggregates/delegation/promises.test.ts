import fc from 'fast-check';
import { expect, test } from 'vitest';
import { agentNode, DEADLINE_MS, groupNode, Parent } from '../../test/aggregates/delegation.test-kit.ts';
import { CANCEL, PEOPLE } from '../../test/aggregates/run.test-kit.ts';
import { hasEnded } from '../run/state.ts';
import { due } from './due.ts';

const TASKS = [
  {},
  { pushes: true },
  { needsPoll: true },
  { questions: [{ id: 'q1', reason: 'input_required' }] },
  { questions: [{ id: 'q2', reason: 'input_required' }] },
  { settlement: { status: 'succeeded', output: 'done' } },
  { settlement: { status: 'failed', error: { code: 'delegation_failed', message: 'No.' } } },
].map((task) => ({ taskId: 'task', ...task }));

const RESULTS = [
  ...TASKS.map((task) => ({ task })),
  { error: 'Down.', lasting: false },
  { error: 'Bad.', lasting: true },
];

const pick = (list, number) => list[number % list.length];

/** `past` holds earlier states, from which a slow worker may act at any later time. */
const MOVES = {
  begin: (parent, id, n) => parent.begin(id, `worker-${n % 2}`),
  end: (parent, id, n) =>
    parent.tell(id, { type: 'EndExchange', number: parent.delegations.get(id).exchanges, result: pick(RESULTS, n) }),
  endStale: (parent, id, n) => parent.tell(id, { type: 'EndExchange', number: 1, result: pick(RESULTS, n) }),
  callback: (parent, id, n) => parent.tell(id, { type: 'TakeCallback', task: pick(TASKS, n) }),
  expire(parent, id, n) {
    if (n % 3 === 0) parent.nowMs += DEADLINE_MS;
    parent.tell(id, { type: 'ExpireDelegation' });
  },
  cancel: (parent, _id, n) => n % 3 === 0 && parent.send(CANCEL),
  answer(parent) {
    const wait = parent.waits.find(({ relayed }) => relayed);
    if (wait) expect(parent.answer(PEOPLE.owner, 'yes', wait).ok).toBe(true);
  },
  inform: (parent, id) => parent.inform(parent.delegations.get(id)),
  informLate: (parent, _id, n, past) => parent.inform(pick(past, n).delegation),
  errands: (parent) => parent.doErrands(),
  errandsLate: (parent, _id, n, past) => parent.doErrands(pick(past, n).run),
};

const move = fc.record({
  name: fc.constantFrom(...Object.keys(MOVES)),
  which: fc.nat(9),
  n: fc.nat(99),
  twice: fc.boolean(),
});

const node = fc.constantFrom(agentNode, groupNode(3, 2), groupNode(2, 1, 'finish'), groupNode(2, 2));

const count = (events, type, isIt = (_event) => true) =>
  events.filter((event) => event.type === type && isIt(event)).length;

test('any order of acceptance, callback, poll, deadline and cancel settles once and wakes the parent once', async () => {
  const ends = new Set();
  const property = fc.asyncProperty(node, fc.array(move, { maxLength: 40, size: 'max' }), async (hire, moves) => {
    const parent = new Parent(hire);
    const owing = parent.run;
    const ids = await parent.settle();
    const past = [{ run: owing, delegation: parent.delegations.get(ids[0]) }];
    for (const { name, which, n, twice } of moves) {
      const id = pick(ids, which);
      for (let times = twice ? 2 : 1; times > 0; times--) await MOVES[name](parent, id, n, past);
      past.push({ run: parent.run, delegation: parent.delegations.get(id) });
    }
    await parent.settle();
    for (const id of ids)
      expect(Boolean(due(parent.delegations.get(id))?.expiresAt)).toBe(!parent.delegations.get(id).settlement);
    parent.nowMs += DEADLINE_MS;
    for (const id of ids) parent.tell(id, { type: 'ExpireDelegation' });
    await parent.settle();

    const { run, events } = parent;
    expect(hasEnded(run)).toBe(true);
    expect([run.openWaits.size, run.frames.size, count(events, 'RunEnded')]).toEqual([0, 0, 1]);
    for (const { path, status, delegation } of run.steps.values()) {
      expect(count(events, 'StepEnded', (event) => event.path === path)).toBe(1);
      if (!delegation) continue;
      const history = parent.histories.get(delegation.id);
      expect([count(history, 'DelegationRequested'), count(history, 'DelegationSettled')]).toEqual([1, 1]);
      expect(count(history, 'DelegationAccepted')).toBeLessThan(2);
      const end = parent.delegations.get(delegation.id).status;
      ends.add(end);
      if (status === 'success') expect(end).toBe('succeeded');
    }
  });
  await fc.assert(property, { seed: 5, numRuns: 250 });
  expect([...ends].sort()).toEqual(['cancelled', 'failed', 'succeeded', 'timed_out']);
});
