import { expect, test } from 'vitest';
import { CHECKS } from './checks.ts';

const [LOST, REPEATED, STUCK, UNEQUAL, MISDONE, MISHAP] = Object.keys(CHECKS);

const done = (tool, key = 'key') => ({ stage: 'done', tool, effect: `paid/${tool}`, key });

function failedAfter(doctor) {
  const rebuilt = {
    runs: [
      { run_id: 'event-1', event_id: 'paid', status: 'success' },
      { run_id: 'asking', event_id: null, status: 'waiting_input' },
    ],
    interrupts: [{ run_id: 'asking', status: 'open' }],
  };
  const evidence = {
    jobs: [
      { id: 'paid', isAcknowledged: true, status: 'success', effects: ['paid/charge', 'paid/ship'] },
      { id: 'asking', isAcknowledged: true, status: 'waiting_input', effects: [] },
    ],
    ledger: [done('charge'), done('charge'), { ...done('ship'), stage: 'begun' }, done('ship')],
    rebuilt,
    live: rebuilt,
    mishaps: [],
  };
  doctor(evidence);
  return Object.keys(CHECKS).filter((name) => CHECKS[name](evidence).length > 0);
}

test.each([
  ['nothing amiss', [], () => {}],
  ['a missing run', [LOST, MISDONE], ({ rebuilt }) => rebuilt.runs.shift()],
  ['a plain tool that ran twice', [REPEATED], ({ ledger }) => ledger.push(done('ship'))],
  ['an idempotent tool with a second key', [REPEATED], ({ ledger }) => ledger.push(done('charge', 'other'))],
  ['a child that never ends', [STUCK], ({ rebuilt }) => rebuilt.runs.push({ run_id: 'child', status: 'running' })],
  ['a wait with no question', [STUCK], ({ rebuilt }) => rebuilt.interrupts.pop()],
  ['a row that differs', [UNEQUAL], (all) => (all.live = { ...all.rebuilt, interrupts: [{ run_id: 'asking' }] })],
  ['a table that is missing', [UNEQUAL], (all) => (all.live = { runs: all.rebuilt.runs })],
  ['a failed run', [MISDONE], ({ rebuilt }) => (rebuilt.runs[0].status = 'failed')],
  ['two runs of one event', [MISDONE], ({ rebuilt }) => rebuilt.runs.push({ ...rebuilt.runs[0], run_id: 'event-2' })],
  ['an effect that never happened', [MISDONE], ({ ledger }) => ledger.pop()],
  ['an effect that nobody approved', [MISDONE], ({ ledger }) => ledger.push(done('refund'))],
  ['a node that died', [MISHAP], ({ mishaps }) => mishaps.push('node-1 ended with 1')],
])('%s fails the checks %j', (_what, failed, doctor) => expect(failedAfter(doctor)).toEqual(failed));
