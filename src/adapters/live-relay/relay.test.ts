import fc from 'fast-check';
import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { LiveRelay } from './relay.ts';

beforeEach(() => void vi.useFakeTimers());
afterEach(() => void vi.useRealTimers());

/** `fate` gives the delay of each copy of a message that arrives. */
function network() {
  const hearings = [];
  const net = {
    sent: [],
    fate: () => [0],
    node: () =>
      new LiveRelay((hearing) => {
        hearings.push(hearing);
        return {
          close: async () => {},
          async send(channel, text) {
            net.sent.push(text);
            for (const { onMessage } of hearings.filter(({ channels }) => channels.includes(channel))) {
              for (const delayMs of net.fate()) setTimeout(onMessage, delayMs, text);
            }
          },
        };
      }),
  };
  return net;
}

const step = { path: 'a/turn-1', attempt: 1 };
const say = (node, text, runId = 'r') => node.publish(runId, { ...step, kind: 'text', text });

/** Each character with the kind of chunk that it came in. */
const spelled = (chunks) =>
  chunks.flatMap(({ kind, callId = '', text = '!' }) => text.split('').map((letter) => kind + callId + letter));

function follow(node, runId = 'r') {
  const heard = [];
  return { heard, leave: node.subscribe(runId, (chunk) => heard.push(chunk)) };
}

test('whatever is lost, late or repeated, a subscriber hears a beginning of the output, and at last all of it', async () => {
  const delta = fc.oneof(
    fc.record({ kind: fc.constantFrom('text', 'reasoning'), text: fc.string({ maxLength: 4 }) }),
    fc.record({ kind: fc.constant('call'), callId: fc.constantFrom('x', 'y'), name: fc.constant('look') }),
    fc.record({ kind: fc.constant('arguments'), callId: fc.constantFrom('x', 'y'), text: fc.string({ maxLength: 4 }) }),
  );
  const moves = fc.array(fc.tuple(fc.oneof(delta, fc.constant('join')), fc.constantFrom(0, 25, 2100)), {
    size: 'medium',
    maxLength: 30,
  });
  const fates = fc.infiniteStream(fc.array(fc.constantFrom(0, 0, 60, 3000), { maxLength: 2 }));
  const holds = fc.asyncProperty(moves, fates, async (played, fate) => {
    const net = network();
    net.fate = () => fate.next().value;
    const [worker, api] = [net.node(), net.node()];
    worker.open('r', step.path, step.attempt);
    const followers = [follow(worker), follow(api)];
    for (const [move, pauseMs] of played) {
      if (move === 'join') followers.push(follow(api));
      else worker.publish('r', { ...move, ...step });
      await vi.advanceTimersByTimeAsync(pauseMs);
      const whole = spelled(followers[0].heard);
      for (const heard of followers.map(({ heard }) => spelled(heard))) {
        expect(heard).toEqual(whole.slice(0, heard.length));
      }
    }
    net.fate = () => [0];
    await vi.advanceTimersByTimeAsync(4000);
    say(worker, '.');
    await vi.advanceTimersByTimeAsync(5000);
    for (const { heard } of followers) expect(spelled(heard)).toEqual(spelled(followers[0].heard));
    await Promise.all([worker.close(), api.close()]);
  });
  await fc.assert(holds, { seed: 1, numRuns: 100 });
});

test('nothing is sent for a run that is followed only where it is performed, or no longer', async () => {
  const net = network();
  const [worker, api] = [net.node(), net.node()];
  follow(worker);
  worker.open('r', step.path, step.attempt);
  say(worker, 'a');
  await vi.advanceTimersByTimeAsync(10_000);
  expect(net.sent).toEqual([]);

  const { heard, leave } = follow(api);
  await vi.advanceTimersByTimeAsync(100);
  expect(heard).toMatchObject([{ text: 'a' }]);
  leave();
  await vi.advanceTimersByTimeAsync(10_000);
  net.sent.length = 0;
  say(worker, 'b');
  await vi.advanceTimersByTimeAsync(10_000);
  expect(net.sent).toEqual([]);
});

test('many streams share a message, and a huge reply is cut between characters and holds none of them up', async () => {
  const net = network();
  const [worker, api] = [net.node(), net.node()];
  const runs = Array.from({ length: 1000 }, (_, index) => `r${index}`);
  const [huge, ...others] = runs.map((runId) => worker.open(runId, step.path, 1) && follow(api, runId));
  const text = `a${'😀'.repeat(600_000)}`;
  for (const runId of runs) say(worker, runId === 'r0' ? text : 'hi', runId);
  await vi.advanceTimersByTimeAsync(70);
  expect(others.filter(({ heard }) => heard.length !== 1)).toEqual([]);
  expect(huge.heard).toHaveLength(2);
  await vi.advanceTimersByTimeAsync(200);
  expect(huge.heard.map((chunk) => chunk.text).join('') === text).toBe(true);
  expect(huge.heard.every((chunk) => chunk.text.isWellFormed())).toBe(true);
  expect(net.sent.length).toBeLessThan(10);
});

test('an attempt that ends late takes nothing from the next, and a late subscriber gets only the last progress', async () => {
  const net = network();
  const [worker, api] = [net.node(), net.node()];
  const forgetFirst = worker.open('r', step.path, 1);
  worker.open('r', step.path, 2);
  for (const text of ['1 of 3', '2 of 3']) worker.publish('r', { ...step, attempt: 2, kind: 'progress', text });
  say(worker, 'stale');
  forgetFirst();
  const { heard } = follow(api);
  await vi.advanceTimersByTimeAsync(100);
  expect(heard).toMatchObject([{ attempt: 2, text: '2 of 3' }]);
});
