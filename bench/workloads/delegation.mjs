import assert from 'node:assert/strict';
import { agent, app, flow, start } from 'refold';
import { scriptedModel } from 'refold/testing';
import { percentile, range, round } from '../peers/work.mjs';

const [WARM_UPS, PAIRS] = [300, 501];

export const delegation = {
  columns: ['direct_ms', 'delegated_ms', 'added_ms', 'delegated_p99_ms', 'rss_mb'],
  async measure({ env }) {
    const child = agent({ name: 'child', model: scriptedModel(({ userText }) => `Done: ${userText}`) });
    const parent = flow({ name: 'parent', steps: (begin) => begin.agent('ask', { to: child }) });
    const runtime = await start(app({ agents: [child], flows: [parent] }), { env });
    async function timed(name, task) {
      const began = performance.now();
      const { output } = await runtime.run(name, task);
      const ms = performance.now() - began;
      assert.equal(output, `Done: ${task}`);
      return ms;
    }
    // In turn, so that both meet the same machine.
    const pairs = [];
    for (const i of range(WARM_UPS + PAIRS))
      pairs.push([await timed('child', `a${i}`), await timed('parent', `b${i}`)]);
    await runtime.stop();
    const [direct, delegated] = [0, 1].map((side) => pairs.slice(WARM_UPS).map((pair) => pair[side]));
    const [direct_ms, delegated_ms] = [direct, delegated].map((times) => percentile(times, 0.5));
    return {
      direct_ms,
      delegated_ms,
      added_ms: round(delegated_ms - direct_ms),
      delegated_p99_ms: percentile(delegated, 0.99),
    };
  },
  targets: ({ added_ms }) => [{ what: 'ms that a local delegation adds at the median', value: added_ms, atMost: 15 }],
};
