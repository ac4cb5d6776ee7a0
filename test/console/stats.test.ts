import { agent, app, flow } from 'refold';
import { scriptedModel } from 'refold/testing';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { FEEDBACK } from '../../aggregates/run/evaluation-events.ts';
import { lacks, scratchDatabase } from '../harness/databases.ts';
import { serve } from '../harness/server.ts';

const usage = { inputTokens: 10, outputTokens: 3 };
const echo = agent({ name: 'echo', model: scriptedModel([{ text: 'Hi.', usage }]) });
const take = ({ ms }) => {
  vi.setSystemTime(Date.now() + ms);
  if (ms === 0) throw new Error('No time.');
};
const timed = flow({ name: 'timed', steps: (start) => start.step('take', take) });
const NOTHING = { runs: 0, failed: 0, input_tokens: null, cost_usd: null, median_ms: null, p95_ms: null, scores: [] };

describe.each(['sqlite', 'postgres', 'mysql', 'mariadb'])('on %s', (kind) => {
  test.skipIf(kind !== 'sqlite' && lacks(kind))(
    'runs are summed up by period, for those who may see them',
    async () => {
      vi.useFakeTimers({ toFake: ['Date'], now: new Date('2030-03-01T23:59:59.999Z') });
      onTestFinished(() => void vi.useRealTimers());
      const env = kind === 'sqlite' ? {} : { READ_MODEL_URL: await scratchDatabase(kind) };
      const { runtime, api, token } = await serve(app({ agents: [echo], flows: [timed] }), { env });
      const as = (id, tenant) => ({ principal: { id, tenant } });
      const { id } = await runtime.run('echo', 'Hello', as('ada', 'acme'));
      for (const [user, rating] of [
        ['ada', 'up'],
        ['tia', 'down'],
      ]) {
        const request = { token: await token(user, { tenant: 'acme', roles: ['admin'] }), body: { rating } };
        await api('POST', `/api/runs/${id}/feedback`, request);
      }
      vi.setSystemTime('2030-03-03T00:00:00.000Z');
      for (const ms of [400, 100, 0, 300, 200]) await runtime.run('timed', { ms }, as('ada', 'acme'));
      await runtime.run('echo', 'Hello', as('bob', 'acme'));
      await runtime.run('echo', 'Hello', as('ada', 'globex'));

      async function stats(search, user, claims) {
        const request = { token: await token(user, claims) };
        await expect.poll(async () => (await api('GET', '/api/runs', request)).body).not.toHaveProperty('stale');
        return (await api('GET', `/api/stats?${search}`, request)).body;
      }
      const counts = async (...args) => (await stats(...args)).data.map(({ runs }) => runs);
      expect((await stats('count=3', 'ada', { tenant: 'acme' })).data).toMatchObject([
        {
          from: '2030-03-01T00:00:00.000Z',
          runs: 1,
          failed: 0,
          input_tokens: 10,
          output_tokens: 3,
          cost_usd: null,
          scores: [{ evaluator_code: FEEDBACK, count: 2, mean: 0.5 }],
        },
        { from: '2030-03-02T00:00:00.000Z', ...NOTHING },
        { from: '2030-03-03T00:00:00.000Z', runs: 5, failed: 1, median_ms: 200, p95_ms: 400, input_tokens: null },
      ]);
      expect(await counts('count=3', 'tia', { tenant: 'acme', roles: ['admin'] })).toEqual([1, 0, 6]);
      expect(await counts('count=3', 'ada', {})).toEqual([0, 0, 0]);
      const root = ['root', { roles: ['admin'] }];
      expect(await counts('count=3&agent_code=echo', ...root)).toEqual([1, 0, 2]);
      expect(await counts('count=3&utc_offset_minutes=60', ...root)).toEqual([0, 1, 7]);
      expect(await counts('count=2&period=hour', ...root)).toEqual([0, 7]);
      expect(await counts('', ...root)).toHaveLength(30);
      for (const search of ['count=121', 'count=0', 'period=year', 'utc_offset_minutes=1440', 'agent=echo']) {
        expect((await stats(search, ...root)).code, search).toBe('VALIDATION_FAILED');
      }
    },
  );
});
