// What is stored at a boundary does not depend on the model's format. What does is in formats.test.ts.
import { expect, test } from 'vitest';
import { isInStep, storyteller, whileRefunding } from './kills.ts';

const STORIES_TIMEOUT_MS = 600_000;

test('a plain refund is paid once, wherever the server is killed', { timeout: STORIES_TIMEOUT_MS }, async () => {
  const tell = await storyteller('openai', 'plain');
  const { trail } = await tell();
  expect(trail).toEqual(expect.arrayContaining(['before run RunCreated #1', 'after run RunEnded #1']));

  const actions = {};
  for (const at of trail) actions[at] = (await tell({ at })).action;

  expect(actions).toMatchObject({ 'before the payment #1': 'retry', 'after the payment #1': 'done' });
  expect(
    trail.filter((at) => isInStep(at) && actions[at]),
    'where a person was asked',
  ).toEqual(whileRefunding(trail));
});

test('an idempotent refund runs again with the same key, and asks nobody', {
  timeout: STORIES_TIMEOUT_MS,
}, async () => {
  const tell = await storyteller('openai', 'idempotent');
  const points = whileRefunding((await tell()).trail);
  expect(points).toEqual(expect.arrayContaining(['before the payment #1', 'after the payment #1']));

  for (const at of points) {
    const { action, repeated } = await tell({ at });
    expect(action, at).toBeUndefined();
    if (at.includes('payment')) expect(repeated, at).toEqual(['call-2']);
  }
});

test('a refund that an admin marks as failed is never paid, and the customer is told', async () => {
  const tell = await storyteller('openai', 'plain');
  expect(await tell({ at: 'before the payment #1', ifUnpaid: 'failed' })).toMatchObject({
    action: 'failed',
    repeated: [],
  });
});
