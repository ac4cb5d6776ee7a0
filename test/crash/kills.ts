import { vi } from 'vitest';
import { openShop } from './shop.ts';
import { refundStory } from './story.ts';

const MAX_STORIES = 40;

/**
 * Gives `tell`, which plays one story. The process that finishes a story is the one that the next kills, so each kill
 * costs one start. Each story has an agent of its own, so that it stores its definition too.
 */
export async function storyteller(format, kind) {
  // The AG-UI client reports each broken connection there.
  vi.spyOn(console, 'error').mockImplementation(() => {});
  const agents = Array.from({ length: MAX_STORIES }, (_, index) => `${kind}-${index}`);
  const shop = await openShop({ format, agents });
  shop.replayAtEnd();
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
export const isInStep = (point) => !point.includes('RunAliased');

/** The points from the refund's start being durable until its outcome is. */
export function whileRefunding(points) {
  const trail = points.filter(isInStep);
  const payment = trail.indexOf('before the payment #1');
  const started = trail.findLastIndex((point, index) => index < payment && point.startsWith('after run'));
  const ended = trail.findIndex((point, index) => index > payment && point.startsWith('after run StepEnded'));
  return trail.slice(started, ended);
}
