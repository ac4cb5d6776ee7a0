import { app, flow } from 'refold';
import { expect, onTestFinished, test } from 'vitest';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { open } from '../harness/server.ts';

const mailing = (name, each) =>
  flow({ name, steps: (start) => start.map('all', { items: 'input.people', concurrency: 1000, steps: each }) });
const flows = [
  mailing('copies', (each) => each.ask('read', { message: '{{ input.letter }}' })),
  mailing('shares', (each) => each.step('read', (_, { input }) => input.letter.length)),
];
const inputOf = (people, length) => ({ people: Array(people).fill('Ada'), letter: 'x'.repeat(length) });

test('a run that copies a value for each item stops at its limit, and one that only reads it does not', async () => {
  const { runtime } = await open(app({ flows }), { env: { LIMIT_RUN_CHARACTERS: '100000' } });
  const copied = await runtime.run('copies', inputOf(30, 10_000));
  expect(copied.error).toEqual({ code: 'max_size', message: expect.stringContaining('LIMIT_RUN_CHARACTERS') });
  expect((await runtime.run('shares', inputOf(30, 10_000))).output).toEqual(Array(30).fill(10_000));
});

test('a decision that is too large for one append goes on in the next', async () => {
  const { runtime, env } = await open(app({ flows }));
  const { id, interrupts } = await runtime.run('copies', inputOf(4, 3_000_000));
  expect(interrupts).toHaveLength(4);
  const log = await openEventStore(env.EVENT_STORE_URL);
  onTestFinished(() => log.close());
  expect((await log.read(`run-${id}`, 0)).map(({ event }) => event.type)).toContain('RunYielded');
});
