import fc from 'fast-check';
import { decide, step } from '../../aggregates/run/decide.ts';
import { due } from '../../aggregates/run/due.ts';
import { hasEnded, needsPerson, stepAt } from '../../aggregates/run/state.ts';
import { ALLOW, APPROVAL_TIMEOUT_MS, creation, DrivenRun, definitionWith, modelCall, PEOPLE } from './run.test-kit.ts';

/** Marks all that people, models and tools write. It ends in a NUL and half of a surrogate pair. */
export const WRITTEN = 'written';
const text = `${WRITTEN}\u0000\ud83d`;

const failure = (code) => ({ code, message: text });
const input = (amount) => ({ amount, note: text });

/** Keeps every command with the states around it, and every step that the machine took. */
class RecordedRun extends DrivenRun {
  sent = [];
  machineSteps = [];
  /** Attempts as they started, so that their outcomes can come at any later time. */
  attempts = [];

  decide(command) {
    return decide(this.run, command, (before, inner) => {
      const taken = step(before, inner);
      this.machineSteps.push({ before, ...taken });
      return taken;
    });
  }

  send(command) {
    const before = this.run;
    const whole = { at: new Date(this.nowMs).toISOString(), definition: this.definition, ...command };
    const decision = super.send(whole);
    const events = decision.ok ? decision.value : [];
    this.sent.push({ before, command: whole, decision, events, after: this.run });
    for (const { type, path } of events) {
      if (type === 'StepStarted') this.attempts.push({ step: stepAt(this.run, path), fence: this.fence });
    }
    return decision;
  }
}

const CALLED = ['email', 'email', 'refund', 'refund', 'charge', 'payout', 'lookup', 'confetti', 'purge', text];
const ARGUMENTS = [input(1), input(1), input(1), input(1), input(2), `{"${WRITTEN}`, '{"amount":1e999,"zero":-0}'];

function modelAnswers(driven, pick) {
  const last = driven.run.steps.get(`agent/call-${stepAt(driven.run, 'agent').loop.calls}`);
  const anyCall = () => [pick(CALLED), pick(ARGUMENTS)];
  const callSome = () => driven.modelCalls(...Array.from({ length: pick([1, 2, 3]) }, anyCall));
  const callAgain = () => (last ? driven.modelCalls([last.call.calledAs, last.input]) : callSome());
  const gives = (outcome) => () => driven.modelGives(outcome);
  const parts = [{ type: 'text', text }];
  pick([
    ...Array(7).fill(callSome),
    ...Array(4).fill(callAgain),
    gives({ status: 'success', parts: pick([parts, parts, []]), output: pick([undefined, input(1)]) }),
    gives({ status: 'failed', parts, error: failure('invalid_output') }),
    gives({ status: 'failed', error: failure('model_error'), retry: pick([{}, {}, { afterMs: 5 }, undefined]) }),
  ])();
}

const TOOL_OUTCOMES = [
  { status: 'success', output: text },
  { status: 'success', output: input(1), stateChanges: { [text]: text }, tries: 2 },
  { status: 'failed', error: failure('tool_error') },
  { status: 'unknown', error: failure('timeout') },
  { status: 'unknown', error: failure('timeout') },
  { status: 'cancelled', error: failure('cancelled') },
];

const outcomeFor = ({ kind }, pick) =>
  kind === 'tool' ? pick(TOOL_OUTCOMES) : { status: 'success', parts: [{ type: 'text', text }], modelCall };

const VERDICTS = [
  ...Array(9).fill(ALLOW),
  { ...ALLOW, input: input(100), instructions: text },
  { ...ALLOW, mayRunAgain: false },
  { ...ALLOW, ruling: 'ask', reason: text },
];
const REFUSALS = ['denied', 'invalid_input', 'tool_gone'].map((code) => ({ ruling: 'refuse', error: failure(code) }));

const PAYLOADS = {
  tool_call: [
    ...Array(3).fill({ approved: true }),
    { approved: true, input: input(1) },
    { approved: true, input: input(2) },
    { approved: false, reason: text },
  ],
  tool_outcome_unknown: [...Array(4).fill({ action: 'retry' }), { action: 'done', result: text }, { action: 'failed' }],
  frontend_tool: [{ result: text }, { error: text }],
  retry: [{}],
};

const takeTurn = { type: 'TakeTurn', threadVersion: 2, head: 1, unknownCalls: {}, state: { text } };

function work(driven, pick) {
  const { run } = driven;
  const path = pick([...run.ready, ...run.executing]);
  const chosen = stepAt(run, path);
  if (run.workerId === null) driven.claim();
  else if (run.ready.has(path)) driven.review(chosen, pick(chosen.call ? [...VERDICTS, pick(REFUSALS)] : VERDICTS));
  else if (chosen.call) driven.report(chosen, outcomeFor(chosen, pick));
  else modelAnswers(driven, pick);
}

/** Does one thing that `due` asks for, or else answers an interrupt. Gives false if there is neither. */
function proceed(driven, pick) {
  const owed = due(driven.run);
  const interrupts = driven.waits.filter(needsPerson);
  if (owed?.purgeBefore) driven.send({ type: 'RecordPurge' });
  else if (owed?.handOver)
    driven.send({ type: 'RecordHandOver', runIds: driven.run.toHandOver.map(({ runId }) => runId) });
  else if (owed?.turn) driven.send(owed.turn === 'take' ? takeTurn : { type: 'EndRun' });
  else if (owed?.expiresAt && Date.parse(owed.expiresAt) <= driven.nowMs) driven.pass(0);
  else if (owed?.work) work(driven, pick);
  else if (interrupts.length > 0) {
    const wait = pick(interrupts);
    driven.answer(PEOPLE.admin, pick(PAYLOADS[wait.reason]), wait);
  } else if (owed?.expiresAt) driven.pass(Date.parse(owed.expiresAt) - driven.nowMs);
  // A run that waits in its thread's queue is the thread's to call up.
  else if (driven.run.turn === 'awaited' && !hasEnded(driven.run)) driven.send({ type: 'OfferTurn' });
  else return false;
  return true;
}

const staleFence = ({ fence }, pick) =>
  pick([
    { ...fence, claim: fence.claim - 1 },
    { ...fence, claim: fence.claim + 2 },
    { ...fence, workerId: 'impostor' },
  ]);

const MOVES = {
  proceed,
  crash: (driven) => driven.claim(),
  crashOften: (driven) => {
    for (let crashes = 0; crashes < 5; crashes++) driven.claim();
  },
  release: (driven) => driven.send({ type: 'ReleaseRun', ...driven.fence }),
  wait: (driven, pick) => driven.pass(pick([1, 500, APPROVAL_TIMEOUT_MS])),
  stop: (driven, pick) =>
    driven.send({ type: 'StopRun', status: pick(['cancelled', 'cancelled', 'failed']), error: failure('cancelled') }),
  turn: (driven, pick) =>
    driven.send(
      pick([{ type: 'AwaitTurn' }, { type: 'AwaitTurn' }, { type: 'OfferTurn' }, takeTurn, { type: 'EndRun' }]),
    ),
  answer(driven, pick) {
    const wait = pick([...driven.waits, pick([...driven.run.waits.values(), { id: 'made-up', reason: 'tool_call' }])]);
    // The clock may pass a deadline before anyone has acted on it.
    driven.nowMs += pick([0, 0, 0, APPROVAL_TIMEOUT_MS]);
    const payload = pick([...PAYLOADS[wait.reason], undefined, undefined, { [text]: true }]);
    driven.answer(pick([PEOPLE.owner, ...Object.values(PEOPLE)]), payload, wait, pick([undefined, { text }]));
  },
  reportLate(driven, pick) {
    const attempt = pick(driven.attempts.slice(-4));
    if (attempt) driven.report(attempt.step, outcomeFor(attempt.step, pick), attempt.fence);
  },
  actStale(driven, pick) {
    const { run } = driven;
    const fence = staleFence(driven, pick);
    const path = pick([...run.ready, ...run.executing, undefined]);
    if (path === undefined) driven.send({ type: pick(['ReleaseRun', 'ClaimRun']), from: run.workerId, ...fence });
    else if (run.ready.has(path)) driven.review({ path }, ALLOW, fence);
    else driven.report(stepAt(run, path), outcomeFor(stepAt(run, path), pick), fence);
  },
  resend: (driven, pick) => driven.send(pick(driven.sent).command),
  reuseId: (driven, pick) => driven.send(pick([alias, creation({ principal: PEOPLE.stranger })])),
};

const WEIGHTS = {
  proceed: 90,
  crash: 14,
  answer: 20,
  reportLate: 8,
  actStale: 8,
  resend: 6,
  wait: 5,
  turn: 8,
  release: 4,
};

const alias = { type: 'AliasRun', runId: 'r1', aliasOf: 'r0', owner: { id: 'ada' }, traceId: 't' };

/** A move is chosen blind and its details by the state, so that most commands are ones that the run can take. */
const anyMove = fc.tuple(
  fc.oneof(...Object.keys(MOVES).map((name) => ({ arbitrary: fc.constant(name), weight: WEIGHTS[name] ?? 1 }))),
  fc.noBias(fc.integer({ min: 1, max: 2 ** 31 - 2 })),
);

const anyPlan = fc.record({
  opening: fc.noBias(fc.constantFrom(...Array(12).fill('alone'), ...Array(12).fill('thread'), 'alias')),
  config: fc.constantFrom({}, {}, { maxSteps: 3, loopLimit: 1 }, { budget: { tokens: 35 }, modelAttempts: 2 }),
  moves: fc.array(anyMove, { maxLength: 90, size: 'max' }),
});

function pickerFrom(seed) {
  let state = seed;
  return (choices) => {
    state = (state * 48271) % (2 ** 31 - 1);
    return choices[state % choices.length];
  };
}

const ERASURES = {
  erase: () => ({ type: 'EraseRun' }),
  expire: ({ nowMs }) => ({ type: 'ExpireRun', before: new Date(nowMs + 1).toISOString() }),
  expireEarly: ({ run }) => ({ type: 'ExpireRun', before: run.endedAt ?? run.createdAt }),
};

const erase = (driven, name) => driven.send(ERASURES[name](driven));

const anyErasure = fc.noBias(fc.constantFrom('erase', ...Object.keys(ERASURES)));
const anyErasures = fc.record({ afterMove: fc.noBias(fc.nat(30)), first: anyErasure, last: anyErasure });

const MAX_MOVES_TO_END = 500;

/** Plays the moves, then lets the run finish undisturbed, and then sends it more. */
function play({ opening, config, moves }, erasures) {
  const driven = new RecordedRun(definitionWith(config));
  const principal = { ...PEOPLE.owner, attributes: { text } };
  const threadId = opening === 'thread' ? 't1' : undefined;
  driven.send(opening === 'alias' ? alias : creation({ threadId, principal, input: text }));
  const make = ([name, seed]) => MOVES[name](driven, pickerFrom(seed));
  for (const [index, move] of moves.entries()) {
    make(move);
    if (index === erasures?.afterMove) erase(driven, erasures.first);
  }
  const pick = pickerFrom(moves.length + 1);
  for (let left = MAX_MOVES_TO_END; left > 0 && proceed(driven, pick); ) left--;
  driven.undisturbed = driven.run;
  if (erasures) erase(driven, erasures.last);
  if (erasures) proceed(driven, pick);
  moves.slice(0, 20).forEach(make);
  return driven;
}

const SAMPLING = { seed: Number(process.env.PROPERTY_SEED ?? 1), numRuns: Number(process.env.PROPERTY_RUNS ?? 300) };

// Every property sees the same plans, so each is played once.
const played = new Map();

function forAny(plans, check, sampling) {
  const holds = fc.property(...plans, (...plan) => {
    const key = JSON.stringify(plan);
    if (!played.has(key)) played.set(key, play(...plan));
    check(played.get(key));
  });
  fc.assert(holds, sampling);
}

export const forAnyHistory = (check) => forAny([anyPlan], check, SAMPLING);

/** Histories in which erasure or retention strikes part of the way through, and again at the end. */
export const forAnyErasedHistory = (check) =>
  forAny([anyPlan, anyErasures], check, { ...SAMPLING, numRuns: Math.ceil(SAMPLING.numRuns / 2) });
