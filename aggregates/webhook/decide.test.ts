import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decide } from './decide.ts';
import { evolve, initial, isMarker } from './state.ts';

const START_MS = Date.parse('2030-01-01T00:00:00Z');

function stream() {
  const self = {
    state: initial,
    events: [],
    nowMs: START_MS,
    send(command) {
      const events = decide(self.state, command, new Date(self.nowMs).toISOString()).value ?? [];
      self.state = events.reduce(evolve, self.state);
      self.events.push(...events);
      return events;
    },
  };
  return self;
}

const set = (id, secret) => ({
  type: 'SetWebhook',
  webhook: { id, dialect: '1.0', channel: 'guarded' },
  sealed: { address: `url-${secret}`, credentials: `credentials-${secret}` },
  maxWebhooks: 2,
});
const start = (news, runVersion, claimId, from) => ({
  type: 'StartPush',
  ...{ webhookId: 'a', workerId: 'w', news, runVersion, claimId, from },
});
const end = (claimId, status, maxAttempts = 100) => ({ type: 'EndPush', webhookId: 'a', claimId, status, maxAttempts });

test('retries wait twice as long each time, up to 15 minutes, and end with the credentials', () => {
  const hooks = stream();
  hooks.send(set('a', 1));
  const delays = [];
  for (;;) {
    expect(hooks.send(start('ended', 9, `c${delays.length}`))).toHaveLength(1);
    const [{ retryAt }] = hooks.send(end(`c${delays.length}`, 'failed', 13));
    if (!retryAt) break;
    delays.push((Date.parse(retryAt) - hooks.nowMs) / 1000);
    hooks.nowMs = Date.parse(retryAt) - 1;
    expect(hooks.send(start('ended', 9, 'early'))).toEqual([]);
    hooks.nowMs += 1;
  }
  expect(delays).toEqual([1, 2, 4, 8, 16, 32, 64, 128, 256, 512, 900, 900]);
  expect(hooks.events.at(-1).content.kept).toMatchObject([{ push: { status: 'abandoned' } }]);
  expect(JSON.stringify(hooks.events.at(-1))).not.toContain('credentials');
  expect(hooks.send(start('ended', 9, 'late'))).toEqual([]);
});

test('newer news waits for the attempt under way but not for a retry, and older news never follows it', () => {
  const hooks = stream();
  hooks.send(set('a', 1));
  hooks.send(start('asking', 5, 'first'));
  expect(hooks.send(start('ended', 9, 'rival'))).toEqual([]);
  hooks.send(end('first', 'failed'));
  expect(hooks.send(start('ended', 9, 'dead'))).toHaveLength(1);
  expect(hooks.send(start('ended', 9, 'heir', 'dead'))).toHaveLength(1);
  expect(hooks.send(end('dead', 'delivered'))).toEqual([]);
  hooks.send(end('heir', 'delivered'));
  expect(hooks.send(start('asking', 5, 'stale'))).toEqual([]);
});

test('a webhook that is replaced during an attempt is told again, after it', () => {
  const hooks = stream();
  for (const command of [set('a', 1), start('ended', 9, 'old'), set('a', 2)]) hooks.send(command);
  expect(hooks.send(start('ended', 9, 'new'))).toEqual([]);
  hooks.send(end('old', 'delivered'));
  expect(hooks.send(start('ended', 9, 'new'))).toHaveLength(1);
  expect(hooks.state.registered[0].sealed.credentials).toBe('credentials-2');
});

test('a repeat adds nothing, and what follows the last marker holds the state and no other credentials', () => {
  const [id, claim] = [fc.constantFrom('a', 'b', 'c'), fc.constantFrom('x', 'y')];
  const anyCommand = fc.oneof(
    fc.tuple(id, fc.nat(9)).map(([name, n]) => set(name, name + n)),
    fc.tuple(fc.nat(2), claim).map(([n, claimId]) => start(['asking', 'working', 'ended'][n], n, claimId)),
    fc.tuple(claim, fc.constantFrom('delivered', 'failed', 'abandoned')).map((given) => end(...given)),
    id.map((webhookId) => ({ type: 'RemoveWebhook', webhookId })),
    fc.constant({ type: 'EraseWebhooks' }),
  );
  const credentialsIn = (value) => new Set(JSON.stringify(value).match(/credentials-\w+/g));
  const holds = fc.property(fc.array(anyCommand, { maxLength: 30, size: 'max' }), (commands) => {
    const hooks = stream();
    for (const command of commands) {
      hooks.send(command);
      expect(hooks.send(command)).toEqual([]);
      const kept = hooks.events.slice(Math.max(hooks.events.findLastIndex(isMarker), 0));
      expect(kept.reduce(evolve, initial)).toEqual({ ...hooks.state, version: hooks.events.length });
      expect(credentialsIn(kept)).toEqual(credentialsIn(hooks.state));
    }
  });
  fc.assert(holds, { seed: 1, numRuns: 100 });
});
