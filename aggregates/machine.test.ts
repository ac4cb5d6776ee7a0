import { expect, test } from 'vitest';
import { createMachine, transition } from 'xstate';
import { repeat, stepMachine, transitionsOf } from './machine.ts';
import { ok, refused } from './refusal.ts';

const by = transitionsOf();
const emit = (type) => () => ok([{ type, at: '' }]);
const machine = createMachine({
  context: {},
  initial: 'shut',
  on: { '*': by(() => refused('RUN_INVALID_STATE', 'Not now.')) },
  states: {
    shut: { on: { Open: by(emit('Opened'), 'open'), Knock: by(emit('Knocked')), Shut: by(repeat, 'open') } },
    open: {
      on: {
        Open: by(() => refused('RUN_INVALID_STATE', 'It is open.')),
        Knock: [{ ...by(emit('Missed'))[0], guard: () => false }, ...by(emit('Heard'))],
        Shut: { ...by(emit('Shut'))[0], target: 'shut' },
      },
    },
  },
});

test.each(['shut', 'open'].flatMap((value) => ['Open', 'Knock', 'Shut', 'Paint'].map((type) => [value, type])))(
  "while %s, %s comes to what XState's own transition() gives",
  (value, type) => {
    const [snapshot, actions] = transition(machine, machine.resolveState({ value, context: {} }), { type });
    const refusal = actions.find((action) => action.type === 'refuse')?.params;
    expect(stepMachine(machine, value, {}, { type })).toEqual({
      value: snapshot.value,
      decision: refusal ? { ok: false, refusal } : ok(actions.map(({ params }) => params.event)),
    });
  },
);
