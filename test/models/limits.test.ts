import { agent, app } from 'refold';
import { testApp } from 'refold/testing';
import { expect, onTestFinished, test } from 'vitest';
import { provider } from './provider.ts';

const MINUTE = 60_000;

/** `calls` has each request that reached the provider, with the time on the kit's clock. */
async function limited(env, trouble = () => undefined) {
  const calls = [];
  const model = await provider('one', (text) => {
    calls.push({ text, atMs: kit.now().getTime() });
    return trouble(calls);
  });
  const agents = [agent({ name: 'a', model: 'one/m' })];
  const kit = await testApp(app({ agents }), { now: new Date(0), env: { LOG_LEVEL: 'silent', ...model.env, ...env } });
  onTestFinished(() => kit.stop());
  const batch = (count, text = 'batch') => Promise.all(Array.from({ length: count }, () => kit.run('a', text)));
  const statuses = async (runs) => new Set(await Promise.all(runs.map(async ({ id }) => (await kit.get(id)).status)));
  return { kit, calls, batch, statuses };
}

const busiestMinute = (calls) =>
  Math.max(...calls.map(({ atMs: from }) => calls.filter(({ atMs }) => atMs >= from && atMs < from + MINUTE).length));

test('calls wait their turn under a limit on requests, and a conversation goes ahead of the batch', async () => {
  const { kit, calls, batch, statuses } = await limited({ MODEL_REQUESTS_PER_MINUTE_ONE: '10' });
  const runs = await batch(25);
  await kit.advance(70_000);
  runs.push(await kit.run('a', 'chat', { threadId: 't' }));
  await kit.advance(2 * MINUTE);

  expect(await statuses(runs)).toEqual(new Set(['success']));
  expect(calls).toHaveLength(26);
  expect(busiestMinute(calls)).toBe(10);
  // One call's share of the minute is 6 s.
  expect(calls.find(({ text }) => text === 'chat').atMs).toBeLessThanOrEqual(76_000);
});

test('a limit on tokens spaces large requests, and one larger than the limit still goes', async () => {
  const { kit, calls, batch, statuses } = await limited({ MODEL_TOKENS_PER_MINUTE_ONE: '2500' });
  const runs = [...(await batch(5, 'word '.repeat(600))), ...(await batch(1, 'word '.repeat(5000)))];
  await kit.advance(5 * MINUTE);
  expect(await statuses(runs)).toEqual(new Set(['success']));
  expect(busiestMinute(calls)).toBe(2);
});

test('while a batch job draws 429s, a conversation on the same provider goes on', async () => {
  // The provider takes two calls in each ten seconds, and refold has not been told.
  const slotOf = ({ atMs }) => Math.floor(atMs / 10_000);
  const { kit, calls, batch, statuses } = await limited({}, (calls) => {
    const last = calls.at(-1);
    if (calls.filter((call) => slotOf(call) === slotOf(last)).length <= 2) return undefined;
    return [429, { 'retry-after': String(10 - Math.floor((last.atMs % 10_000) / 1000)) }];
  });
  const runs = await batch(12);
  await kit.advance(5000);
  const chat = await kit.run('a', 'chat', { threadId: 't' });
  await kit.advance(5000);
  expect(await kit.get(chat.id)).toMatchObject({ status: 'success' });
  expect(calls.filter(({ atMs }) => atMs === 10_000).map(({ text }) => text)).toEqual(['chat']);

  await kit.advance(3 * MINUTE);
  expect(await statuses(runs)).toEqual(new Set(['success']));
});

test('a limit that is no whole number stops the start by name', async () => {
  await expect(limited({ MODEL_TOKENS_PER_MINUTE_ONE: '200k' })).rejects.toThrow('MODEL_TOKENS_PER_MINUTE_ONE must be');
});
