import { setTimeout as sleep } from 'node:timers/promises';
import { scriptedModel } from 'refold/testing';

// Plays the model's part while no API key is set. With a key it is never called.

const verdict = (objection: string | false) => ({
  output: { approved: !objection, comment: `[Scripted model, not an AI] ${objection || 'Nothing to object to.'}` },
});

export const offlineModel = scriptedModel(async ({ system, userText, signal }) => {
  if (system.includes('for security')) return verdict(/password|secret/i.test(userText) && 'It may expose a secret.');
  if (system.includes('for style')) return verdict(/\btodo\b/i.test(userText) && 'It leaves a TODO.');
  // The slow one, so that the quorum waits for it only if another reviewer is down.
  await sleep(Number(process.env.TESTS_DELAY_MS || 5000), undefined, { signal });
  return verdict(!/\btest/i.test(userText) && 'It comes with no test.');
});
