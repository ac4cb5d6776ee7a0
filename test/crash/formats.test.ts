import { expect, test } from 'vitest';
import { storyteller } from './kills.ts';
import { WORDS } from './provider.ts';

test.for(['openai', 'anthropic'])(
  'a reply in the %s format that was cut off in mid-stream reaches the client once',
  async (format) => {
    const tell = await storyteller(format, 'plain');
    expect((await tell({ words: WORDS.found })).repeated).toEqual(['turn-2']);
    expect((await tell({ words: WORDS.refunded })).repeated).toEqual(['turn-3']);
  },
);

test('the next server rebuilds a request in the anthropic format, from a turn that was lost or kept and from each answer to a doubt', async () => {
  const tell = await storyteller('anthropic', 'plain');
  expect((await tell({ at: 'before run StepEnded #1' })).repeated).toEqual(['turn-1']);
  expect((await tell({ at: 'after run StepEnded #1' })).repeated).not.toContain('turn-1');
  expect((await tell({ at: 'before the payment #1' })).action).toBe('retry');
  expect((await tell({ at: 'before the payment #1', ifUnpaid: 'failed' })).action).toBe('failed');
  expect((await tell({ at: 'after the payment #1' })).action).toBe('done');
});
