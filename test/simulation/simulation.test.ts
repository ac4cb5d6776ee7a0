import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { BUGS, plantBugs } from './bugs.mjs';
import { bundle, inRepository } from './bundle.mjs';
import { FAULTS } from './machine/weather.ts';
import type { Order } from './player.ts';
import type { Outcome } from './seed.ts';

const SEEDS = 200;
/** The rarest bug shows in about one seed of fifteen. */
const MAX_SEEDS_FOR_A_BUG = 400;
const MINUTES = 60_000;

/** Seeds that never got to these would pass for the wrong reason. */
const OUTCOMES = [
  'RunEnded success',
  'RunConcluded cancelled',
  'RunConcluded crashed',
  'RunReleased',
  'TurnQueued',
  'AttemptEnded interrupted',
  'LateOutcomeRecorded success',
  'WaitOpened sleep',
  'WaitOpened retry',
  'WaitOpened tool_outcome_unknown',
  'WaitEnded approved',
  'StepEnded approval_denied',
  'StepEnded approval_expired',
  'StepEnded skipped',
  'StepEnded tool_gone',
  'CallDeferred',
  'AnswerRelayed resolved',
  'DelegationSettled succeeded',
  'DelegationSettled cancelled',
  'PushEnded delivered',
];

let simulation: Awaited<ReturnType<typeof bundle>>;
let play: (order: Order) => Promise<Outcome>;

// With no bug named, the bundle behaves as the source does, so one warmed-up process serves every test.
beforeAll(async () => {
  simulation = await bundle([plantBugs()]);
  play = simulation.startPlayer();
});
afterAll(() => simulation?.close());

test(`${SEEDS} seeds keep every promise, and meet every fault`, { timeout: 10 * MINUTES }, async () => {
  const met = new Set();
  for (let seed = 1; seed <= SEEDS; seed++) {
    const outcome = await play({ seed });
    expect(outcome.violation, `npm run simulate -- --seed ${seed}`).toBeUndefined();
    for (const each of outcome.met) met.add(each);
  }
  expect([...FAULTS, ...OUTCOMES].filter((each) => !met.has(each))).toEqual([]);
});

test('a seed gives the same log in any process, whatever was played before', async () => {
  const [first, other] = [await play({ seed: 7 }), await play({ seed: 8 })];
  expect(other.digest).not.toBe(first.digest);
  const { stdout } = await promisify(execFile)('node', [inRepository('test/simulation/simulate.mjs'), '--seed', '7']);
  expect(stdout).toContain('appends to run-r1');
  expect(stdout).toContain(`Seed 7 passes. Its log has ${first.events} events, and the digest ${first.digest}.`);
});

describe('a planted bug is caught', () => {
  test.for(Object.entries(BUGS))('%s', { timeout: 10 * MINUTES }, async ([bug, { caughtBy }]) => {
    let check: string | undefined;
    for (let seed = 1; check !== caughtBy && seed <= MAX_SEEDS_FOR_A_BUG; seed++)
      check = (await play({ seed, bug })).violation?.check;
    expect(check).toBe(caughtBy);
  });

  test('by the command too, which fails and names the seed', async () => {
    const given = ['--bug', 'denied-call-runs', '--from', '1', '--seeds', '100', '--jobs', '1'];
    const command = promisify(execFile)('node', [inRepository('test/simulation/simulate.mjs'), ...given]);
    await expect(command).rejects.toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/Seed (\d+) fails the check "What was approved is what runs".*--seed \1 --bug/s),
    });
  });
});
