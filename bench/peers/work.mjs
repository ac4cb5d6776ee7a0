// Step bodies, result checks and the measuring loop. No dependencies, so any runtime can import it.
import assert from 'node:assert/strict';
import { randomBytes, randomUUID } from 'node:crypto';

export const range = (length) => Array.from({ length }, (_, i) => i);
const output = (n) => ({ n, text: String(n).padEnd(200, 'x') });

let bodiesRun = 0;
async function body(n) {
  bodiesRun++;
  return output(n);
}
export const step = (n) => body(n + 1);
export const branch = (n, i) => step(n + i);
export const join = (parts) => body(parts.reduce((sum, part) => sum + part.n, 0));
export const message = () => randomBytes(768).toString('base64');

const shapes = {
  chain10: { steps: 10, result: (n) => output(n + 10) },
  fanout16: { steps: 18, result: (n) => output(16 * (n + 2) + 120) },
};

export const round = (x) => Math.round(x * 100) / 100;
export const percentile = (xs, p) => round(xs.toSorted((a, b) => a - b)[Math.ceil(xs.length * p) - 1]);
export const peakRssMb = () => Math.round(process.resourceUsage().maxRSS / 1024);

export function check(workload, n, actual) {
  const expected = shapes[workload].result(n);
  assert.equal(actual?.n, expected.n);
  assert.equal(actual.text, expected.text);
}

// run(id, n) resolves to a finished run's result; load(id) reads that result back from the store.
export async function closedLoop({ workload, run, load, concurrency, seconds }) {
  const from = performance.now() + 1000;
  const to = from + seconds * 1000;
  const bodiesBefore = bodiesRun;
  const latencies = [];
  let started = 0,
    open = 0,
    credit = 0,
    last;

  // The load stays on until every run that overlaps the window has finished. Each run counts by
  // the share of its duration inside the window, so runs that finish in waves do not skew the rate.
  await Promise.all(
    range(concurrency).map(async () => {
      for (let t0 = performance.now(); t0 < to || open > 0; t0 = performance.now()) {
        const id = randomUUID(),
          n = started++;
        if (t0 < to) open++;
        const result = await run(id, n);
        const t1 = performance.now();
        check(workload, n, result);
        last = { id, n };
        if (t0 >= to) continue;
        open--;
        if (t1 <= from) continue;
        credit += (Math.min(t1, to) - Math.max(t0, from)) / (t1 - t0);
        latencies.push(t1 - t0);
      }
    }),
  );

  assert.equal(bodiesRun - bodiesBefore, started * shapes[workload].steps, 'step bodies executed');
  check(workload, last.n, await load(last.id));
  return {
    runs_per_s: round(credit / seconds),
    p50_ms: percentile(latencies, 0.5),
    p99_ms: percentile(latencies, 0.99),
  };
}

// turn(id, text) resolves to the whole conversation; storedBytes() to the size of the store.
export async function conversation({ turn, storedBytes }) {
  for (const end = performance.now() + 1000; performance.now() < end; ) {
    const id = randomUUID();
    for (const _ of range(5)) await turn(id, message());
  }
  const id = randomUUID(),
    baseline = await storedBytes(),
    ms = [],
    bytes = {};
  for (let i = 1; i <= 205; i++) {
    const text = message(),
      t0 = performance.now();
    const messages = await turn(id, text);
    ms.push(performance.now() - t0);
    assert.equal(messages.length, 2 * i);
    assert.equal(messages.at(-2).content, text);
    assert.equal(messages.at(-1).content.length, 1024);
    if (i === 20 || i === 200) bytes[i] = (await storedBytes()) - baseline;
  }
  const around = (i) => percentile(ms.slice(i - 6, i + 5), 0.5);
  return {
    runs_per_s: round((1000 * ms.length) / ms.reduce((a, b) => a + b)),
    p50_ms: percentile(ms, 0.5),
    p99_ms: percentile(ms, 0.99),
    turn20_ms: around(20),
    turn200_ms: around(200),
    bytes20: bytes[20],
    bytes200: bytes[200],
  };
}
