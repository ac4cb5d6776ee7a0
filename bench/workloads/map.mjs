import assert from 'node:assert/strict';
import { app, flow, start } from 'refold';
import { scriptedModel } from 'refold/testing';
import { range, round, step } from '../peers/work.mjs';
import { untilProjected } from '../projected.mjs';

const STEPS_PER_ITEM = 3;
const CONCURRENCY = 32;
const [FEW, MANY] = [500, 5000];
const WARM_UPS = 3;

const next = ({ n }) => step(n);

/** `middle` adds the second of an item's three steps, which gives the `n` before it plus one. */
function mapOf(middle) {
  const item = (each) =>
    middle(each.step('first', next)).step('last', (given) => step(Number(given.n ?? given.message)));
  return {
    columns: ['step500_us', 'step5000_us', 'rss_mb'],
    async measure(job) {
      const steps = (begin) => begin.map('all', { items: 'input.items', concurrency: CONCURRENCY, steps: item });
      const model = scriptedModel(({ userText }) => `${Number(userText) + 1}`);
      const runtime = await start(app({ flows: [flow({ name: 'map', model, steps })] }), { env: job.env });
      let runs = 0;
      async function microsecondsPerStep(count) {
        const began = performance.now();
        let run = await runtime.run('map', { items: range(count).map((n) => ({ n })) });
        while (run.status === 'waiting_input') {
          const approvals = run.interrupts.map(({ id }) => ({
            interruptId: id,
            status: 'resolved',
            payload: { approved: true },
          }));
          run = await runtime.resume(run.id, approvals);
        }
        await untilProjected(job, ++runs);
        const ms = performance.now() - began;
        assert.deepEqual(
          run.output.map(({ n }) => n - STEPS_PER_ITEM),
          range(count),
        );
        return round((1000 * ms) / (count * STEPS_PER_ITEM));
      }
      // A short map that the compiler still slows would flatter the ratio.
      for (const _ of range(WARM_UPS)) await microsecondsPerStep(FEW);
      const figures = { step500_us: await microsecondsPerStep(FEW), step5000_us: await microsecondsPerStep(MANY) };
      await runtime.stop();
      return { concurrency: CONCURRENCY, ...figures };
    },
    targets: ({ step500_us, step5000_us }) => [
      { what: 'a step of 5,000 items over one of 500', value: step5000_us / step500_us, atMost: 2 },
    ],
  };
}

export const map = mapOf((steps) => steps.step('second', next));
export const mapLlm = mapOf((steps) => steps.llm('second', { prompt: '{{ steps.first.n }}' }));
export const mapApproval = mapOf((steps) => steps.step('second', { approval: true, run: next }));
