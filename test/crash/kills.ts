import { expect, test, vi } from 'vitest';
import { WORDS } from './provider.ts';
import { openShop } from './shop.ts';
import { refundStory } from './story.ts';

const STORIES_TIMEOUT_MS = 600_000;
const MAX_STORIES = 40;

/**
 * Gives `tell`, which plays one story. The process that finishes a story is the one that the next kills, so each kill
 * costs one start. Each story has an agent of its own, so that it stores its definition too.
 */
async function storyteller(format, kind) {
  // The AG-UI client reports each broken connection there.
  vi.spyOn(console, 'error').mockImplementation(() => {});
  const agents = Array.from({ length: MAX_STORIES }, (_, index) => `${kind}-${index}`);
  const shop = await openShop({ format, agents });
  let server = await shop.start();
  return async (kill = {}) => {
    const agent = agents.shift();
    const told = await refundStory(shop, server, { agent, order: `order-${agent}`, ...kill }).catch((error) => {
      error.message = `With the kill at ${JSON.stringify(kill)}: ${error.message}`;
      throw error;
    });
    server = told.server;
    return told;
  };
}

/** The client's second run id is stored while the refund runs, before its outcome or together with it. */
const isInStep = (point) => !point.includes('RunAliased');

/** The points from the refund's start being durable until its outcome is. */
function whileRefunding(points) {
  const trail = points.filter(isInStep);
  const payment = trail.indexOf('before the payment #1');
  const started = trail.findLastIndex((point, index) => index < payment && point.startsWith('after run'));
  const ended = trail.findIndex((point, index) => index > payment && point.startsWith('after run StepEnded'));
  return trail.slice(started, ended);
}

export function testKills(format) {
  test('a plain refund is paid once, wherever the server is killed', { timeout: STORIES_TIMEOUT_MS }, async () => {
    const tell = await storyteller(format, 'plain');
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
    const tell = await storyteller(format, 'idempotent');
    const points = whileRefunding((await tell()).trail);
    expect(points).toEqual(expect.arrayContaining(['before the payment #1', 'after the payment #1']));

    for (const at of points) {
      const { action, repeated } = await tell({ at });
      expect(action, at).toBeUndefined();
      if (at.includes('payment')) expect(repeated, at).toEqual(['call-2']);
    }
  });

  test('a refund that an admin marks as failed is never paid, and the customer is told', async () => {
    const tell = await storyteller(format, 'plain');
    expect(await tell({ at: 'before the payment #1', ifUnpaid: 'failed' })).toMatchObject({
      action: 'failed',
      repeated: [],
    });
  });

  test('a reply that was cut off in mid-stream reaches the client once', async () => {
    const tell = await storyteller(format, 'plain');
    expect((await tell({ words: WORDS.found })).repeated).toEqual(['turn-2']);
    expect((await tell({ words: WORDS.refunded })).repeated).toEqual(['turn-3']);
  });
}
