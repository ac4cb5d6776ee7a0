import { expect, test, vi } from 'vitest';
import { Stop, withSignal } from './stop.ts';

test.each(['before', 'after'])('a signal that is first read %s the stop is aborted, with the first reason', (when) => {
  const stop = new Stop();
  const context = withSignal({}, stop);
  if (when === 'before') expect(context.signal.aborted).toBe(false);
  stop.abort('first');
  stop.abort('second');
  expect(context.signal).toMatchObject({ aborted: true, reason: 'first' });
});

test('a tool can spread its context, and replace the signal', () => {
  const stop = new Stop();
  const context = withSignal({ runId: 'r' }, stop);
  expect({ ...context }.signal).toBe(stop.signal);
  context.signal = AbortSignal.abort();
  expect({ ...context }.signal.aborted).toBe(true);
});

test('listeners hear once, unless they have left, and a late one hears at once', () => {
  const stop = new Stop();
  const [stays, leaves, late] = [vi.fn(), vi.fn(), vi.fn()];
  stop.onAbort(stays);
  stop.onAbort(leaves)();
  stop.abort();
  stop.abort();
  stop.onAbort(late);
  expect([stays, leaves, late].map(({ mock }) => mock.calls.length)).toEqual([1, 0, 1]);
});
