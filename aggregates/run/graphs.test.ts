import assert from 'node:assert/strict';
import { is } from 'immutable';
import { beforeAll, expect, test } from 'vitest';
import { simulate } from '../../test/aggregates/graph-simulation.test-kit.ts';
import { withoutErrorDetail } from '../../test/aggregates/graphs.test-kit.ts';
import { interpret } from '../../test/aggregates/reference-interpreter.test-kit.ts';
import { evolve } from './evolve.ts';
import { gaveOutput, hasEnded, initial, needsPerson } from './state.ts';

const SEEDS = Number(process.env.GRAPH_SEEDS ?? 200);

const isNode = ({ kind }) => kind !== 'iteration' && kind !== 'model';
/** As the store would hold it, so that a key with no value is the same as none. */
const asJson = (value) => JSON.parse(JSON.stringify(value));

const PROMISES = {
  'it ends as the reference interpreter says'({ run, wasCancelled }, expected) {
    if (wasCancelled) return assert.equal(run.status, 'cancelled');
    assert.equal(run.status, expected.status === 'waits' ? 'waiting_input' : expected.status);
    if (expected.codes) assert(expected.codes.includes(run.outcome.error.code), JSON.stringify(run.outcome));
    assert.deepEqual(withoutErrorDetail(run.outcome?.output), withoutErrorDetail(expected.output));
  },

  'only the nodes that the reference reaches run, and each gives what it says'({ run }, { results }) {
    for (const step of [...run.steps.values()].filter(isNode)) {
      const expected = results.get(step.path);
      if (step.attempt > 0) assert(expected, `${step.path} ran`);
      if (gaveOutput(step)) {
        assert.deepEqual(
          [step.path, withoutErrorDetail(step.output)],
          [step.path, withoutErrorDetail(expected.output)],
        );
      }
    }
  },

  'no node is scheduled twice, and nothing happens to one that has ended'({ events }) {
    const [scheduled, ended, followed] = [new Set(), new Set(), new Set()];
    for (const { type, path } of events.filter(({ path, type }) => path && type !== 'LateOutcomeRecorded')) {
      assert.equal(scheduled.has(path), type !== 'StepScheduled', `${type} ${path}`);
      assert.equal(ended.has(path), type === 'EdgesTaken', `${type} ${path}`);
      assert(!followed.has(path), `${type} ${path}`);
      ({ StepScheduled: scheduled, StepEnded: ended, EdgesTaken: followed })[type]?.add(path);
    }
  },

  'an effect happens once, and is never recorded as not having happened'({ run, effects }) {
    for (const [path, results] of effects) {
      assert.equal(results.length, 1, path);
      assert.match(run.steps.get(path).status, /^(success|unknown)$/, path);
    }
  },

  'it leaves nothing open, unless it waits for a person'({ run, waits }) {
    if (!hasEnded(run)) return assert(waits.length > 0 && waits.every(needsPerson));
    assert.deepEqual(
      [...run.steps.values()].filter(({ endedAt }) => !endedAt),
      [],
    );
    for (const part of ['ready', 'readyTurns', 'executing', 'frames', 'deadlines', 'stops', 'unsettled', 'openWaits']) {
      assert.equal(run[part].size, 0, part);
    }
  },

  'a map keeps to its concurrency'({ events }) {
    const room = new Map();
    for (const { type, path = '', map } of events) {
      if (map) room.set(path, map.concurrency);
      const parent = path.replace(/\/\d+$/, '');
      if (parent === path || !room.has(parent)) continue;
      room.set(parent, room.get(parent) + ({ StepScheduled: -1, StepEnded: 1 }[type] ?? 0));
      assert(room.get(parent) >= 0, path);
    }
  },

  'its stored events fold to the same state'({ run, events }) {
    const folded = asJson(events).reduce(evolve, initial);
    assert.deepEqual(asJson(folded), asJson(run));
    assert(is(folded.unsettled, run.unsettled) && is(folded.ready, run.ready));
  },
};

const broken = Object.fromEntries(Object.keys(PROMISES).map((name) => [name, []]));
const stuck = [];
const reached = new Set();

function tryOut(seed) {
  const simulation = simulate(seed);
  const expected = interpret(simulation);
  for (const [name, check] of Object.entries(PROMISES)) {
    try {
      check(simulation, expected);
    } catch (error) {
      broken[name].push(`seed ${seed}: ${error.message}`);
    }
  }
  reached.add(`run ${simulation.run.status}`);
  for (const { type, kind, status, reason, resolution, decision, errorCode } of simulation.events) {
    reached
      .add(type)
      .add(errorCode)
      .add(kind ?? status ?? reason ?? decision ?? resolution);
  }
}

beforeAll(() => {
  for (let seed = 0; seed < SEEDS; seed++) {
    try {
      tryOut(seed);
    } catch (error) {
      stuck.push(`seed ${seed}: ${error.message}`);
    }
  }
}, 600_000);

test('a random graph takes each command that is due, and no other, until it comes to rest', () => {
  expect(stuck.slice(0, 3)).toEqual([]);
});

test.each(Object.keys(PROMISES))('a random graph, with failures and crashes: %s', (name) => {
  expect(broken[name].slice(0, 3)).toEqual([]);
});

test('the graphs reach every kind of node, wait and ending', () => {
  const wanted = [
    ...'success failed cancelled waiting_input'.split(' ').map((status) => `run ${status}`),
    ...'tool noop llm interrupt sleep map loop flow skipped unknown refused'.split(' '),
    ...'tool_call tool_outcome_unknown input_required retry done expired abandoned'.split(' '),
    ...'timeout tool_error model_error interrupted expression_error max_iterations approval_expired'.split(' '),
    ...'RunYielded RunProceeded RunReleased StepStopRequested LateOutcomeRecorded'.split(' '),
  ];
  expect(wanted.filter((each) => !reached.has(each))).toEqual([]);
});
