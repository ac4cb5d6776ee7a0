// The peers' flows on refold. Run as a program, it starts and finishes one run of chain10.
import assert from 'node:assert/strict';
import { app, flow, start } from 'refold';
import { branch, join, peakRssMb, range, step } from './peers/work.mjs';

const BRANCHES = range(16).map((i) => `b${i}`);

const STEPS = {
  chain10: (begin) => range(10).reduce((steps, i) => steps.step(`s${i}`, ({ n }) => step(n)), begin),
  fanout16: (begin) =>
    BRANCHES.reduce(
      (steps, key, i) => steps.step(key, { after: 'first', run: ({ n }) => branch(n, i) }),
      begin.step('first', ({ n }) => step(n)),
    ).step('join', { after: BRANCHES, run: (parts) => join(Object.values(parts)) }),
};

export const startWith = (workload, env) =>
  start(app({ flows: [flow({ name: workload, steps: STEPS[workload] })] }), { env });

if (process.argv[2] === 'first-run') {
  const runtime = await startWith('chain10');
  assert.equal((await runtime.run('chain10', { n: 0 })).output.n, 10);
  process.send({ rss_mb: peakRssMb() });
  await runtime.stop();
  process.disconnect();
}
