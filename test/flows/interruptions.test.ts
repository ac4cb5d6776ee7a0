import { app, flow } from 'refold';
import { expect, test } from 'vitest';
import { open } from '../harness/server.ts';

const answer = ({ interrupts }, payload) => [{ interruptId: interrupts[0].id, status: 'resolved', payload }];

function noting() {
  const ran = [];
  const note = (key, more = {}) => ({
    ...more,
    run(input) {
      ran.push(key);
      return { key, input };
    },
  });
  return { ran, note };
}

test('branches that finished before a pause do not run again when it ends, after a restart', async () => {
  const { ran, note } = noting();
  const steps = (start) =>
    start
      .step('left', note('left', { after: 'start' }))
      .step('right', note('right', { after: 'start' }))
      .ask('review', { after: 'start', message: 'Go on?' })
      .step('join', note('join', { after: ['left', 'right', 'review'] }));
  const research = app({ flows: [flow({ name: 'research', steps })] });
  const first = await open(research);
  const paused = await first.runtime.run('research', { n: 1 });
  expect([paused.status, ran.toSorted()]).toEqual(['waiting_input', ['left', 'right']]);
  await first.runtime.stop();

  const { runtime } = await open(research, { env: first.env });
  const { output } = await runtime.resume(paused.id, answer(paused, 'yes'));

  expect(output).toMatchObject({ input: { left: { key: 'left' }, right: { key: 'right' }, review: 'yes' } });
  expect(ran.toSorted()).toEqual(['join', 'left', 'right']);
});

test.each([
  [true, ['a', 'a2'], 'a2'],
  [false, ['b'], 'b'],
])('a join runs once although one of its branches was not taken (%s)', async (isBig, taken, last) => {
  const { ran, note } = noting();
  const steps = (start) =>
    start
      .step('a', note('a', { after: 'start', when: 'input.isBig' }))
      .step('a2', note('a2'))
      .step('b', note('b', { after: 'start', when: '!input.isBig' }))
      .step('join', { after: ['a2', 'b'], run: (branches) => ran.push('join') && Object.keys(branches) });
  const { runtime } = await open(app({ flows: [flow({ name: 'route', steps })] }));

  expect(await runtime.run('route', { isBig })).toMatchObject({ status: 'success', output: [last] });
  expect(ran).toEqual([...taken, 'join']);
});

test('an approval that outlasts a deploy completes its run on the graph that it began with', async () => {
  const { ran, note } = noting();
  const pay = note('pay', { approval: true });
  const version = (steps) => app({ flows: [flow({ name: 'refund', steps })] });
  const old = await open(version((start) => start.step('pay', pay).step('tell', note('tell'))));
  const paused = await old.runtime.run('refund', {});
  await old.runtime.stop();

  const reordered = (start) => start.step('tell', note('tell')).step('pay', pay).step('audit', note('audit'));
  const { runtime } = await open(version(reordered), { env: old.env });

  expect(await runtime.resume(paused.id, answer(paused, { approved: true }))).toMatchObject({
    output: { key: 'tell' },
  });
  expect(ran.splice(0)).toEqual(['pay', 'tell']);
  expect([(await runtime.run('refund', {})).status, ran]).toEqual(['waiting_input', ['tell']]);
});

const hang = () => new Promise(() => {});

test.each([
  ['its own time', (start) => start.step('fetch', { readOnly: true, timeoutMs: 20, run: hang })],
  ['its own time, with an effect', (start) => start.step('pay', { timeoutMs: 20, run: hang })],
  [
    'the time of its map',
    (start) => start.map('all', { items: '[1, 2]', timeoutMs: 20, steps: (each) => each.step('fetch', hang) }),
  ],
])('a step that hangs runs out of %s, and its thread is free again', async (_what, steps) => {
  const flows = [
    flow({ name: 'stuck', steps }),
    flow({ name: 'quick', steps: (start) => start.step('say', () => 'Hi') }),
  ];
  const { runtime } = await open(app({ flows }), { env: { LIMIT_CANCEL_GRACE_MS: '1' } });

  expect(await runtime.run('stuck', 'Go', { threadId: 't' })).toMatchObject({
    status: 'failed',
    error: { code: 'timeout' },
  });
  expect(await runtime.run('quick', 'Go', { threadId: 't' })).toMatchObject({ status: 'success', output: 'Hi' });
});
