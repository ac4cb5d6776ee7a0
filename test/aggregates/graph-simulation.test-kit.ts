// Workers, people and a clock around one run. They act in a random order, and only on what the run says is due.
import assert from 'node:assert/strict';
import { due } from '../../aggregates/run/due.ts';
import { mustAbort } from '../../aggregates/run/next/wind-down.ts';
import { toolOf } from '../../aggregates/run/nodes.ts';
import { needsPerson, parentOf, stepAt } from '../../aggregates/run/state.ts';
import { revisionOf } from '../../aggregates/run/work.ts';
import { nodeContextOf } from '../../src/worker/node-context.ts';
import { dice, INPUT, resultOf, scenario } from './graphs.test-kit.ts';
import { ALLOW, CANCEL, creation, DrivenRun, modelCall, PEOPLE } from './run.test-kit.ts';

const MAX_ACTIONS = 50_000;

export function resultSeeing(path, given, context) {
  const { input, item, index, iteration, steps, errors, previous } = context;
  const failed = Object.fromEntries(Object.entries(errors).map(([key, error]) => [key, { error }]));
  return resultOf(path, { given, input, item, index, iteration, steps, errors: failed, previous });
}

/** Asked about an unknown outcome, a person finds out the truth. */
export function answerTo({ path, reason }, world) {
  const step = stepAt(world.run, path);
  if (reason === 'tool_outcome_unknown') {
    const payload = world.effects.has(path)
      ? { action: 'done', result: world.effects.get(path)[0] }
      : { action: 'retry' };
    return { resolution: 'resolved', payload };
  }
  const agrees = world.fateOf(path).person === 'agrees';
  if (reason === 'tool_call') return { resolution: 'resolved', payload: { approved: agrees } };
  return agrees ? { resolution: 'resolved', payload: resultOf(path, step.input) } : { resolution: 'cancelled' };
}

class Simulation extends DrivenRun {
  /** The commands that were accepted, to be sent again. */
  accepted = [];
  /** Outcomes that a worker still had in hand when it lost its claim. */
  strays = [];
  /** By path: the failures that were recorded, and a tool's result for each time that it took effect. */
  failures = new Map();
  effects = new Map();
  holderIsDead = false;
  wasCancelled = false;

  constructor(seed) {
    const { definition, fateOf } = scenario(seed);
    super(definition);
    this.fateOf = fateOf;
    this.random = dice(`order ${seed}`);
    this.mishapPercent = this.random.pick([0, 10, 25]);
    this.mayCancel = this.random.percent(25);
  }

  must(command) {
    const decision = this.send(command);
    assert(decision.ok && decision.value.length > 0, `${JSON.stringify(command)} gave ${JSON.stringify(decision)}`);
    this.accepted.push(command);
  }

  /** Runs the step's code. Nothing is recorded yet. */
  perform(step) {
    const path = step.kind === 'model' ? parentOf(step.path) : step.path;
    const { failures, code } = this.fateOf(path);
    const fails = (this.failures.get(step.path) ?? 0) < failures;
    if (step.kind === 'model') {
      if (fails) return { status: 'failed', error: { code: 'model_error', message: 'Overloaded.' }, retry: {} };
      const text = resultOf(path, stepAt(this.run, path).input).hash;
      return { status: 'success', parts: [{ type: 'text', text }], modelCall };
    }
    const { readOnly, idempotent } = toolOf(this.run, this.definition, step);
    const status = code === 'timeout' && !readOnly ? 'unknown' : 'failed';
    if (fails) return { status, error: { code, message: 'Broken.' }, retry: readOnly || idempotent ? {} : undefined };
    const output = resultSeeing(path, step.input, nodeContextOf(this.run, this.definition, step));
    if (!readOnly && !idempotent) this.effects.set(path, [...(this.effects.get(path) ?? []), output]);
    return { status: 'success', output };
  }

  reportOf({ path, attempt }, outcome) {
    return { type: 'ReportOutcome', path, attempt, outcome, ...this.fence };
  }

  finish(step) {
    const isAborted = mustAbort(this.run, this.definition, step) && this.random.percent(70);
    const outcome = isAborted ? { status: 'cancelled', error: CANCEL.error } : this.perform(step);
    this.must(this.reportOf(step, outcome));
    if (outcome.error) this.failures.set(step.path, (this.failures.get(step.path) ?? 0) + 1);
  }

  get performing() {
    const hangs = ({ kind, path }) => kind === 'model' && this.fateOf(parentOf(path)).modelHangs;
    return [...this.run.executing].map((path) => stepAt(this.run, path)).filter((step) => !hangs(step));
  }

  work() {
    const { run, random } = this;
    if (run.workerId === null || this.holderIsDead) {
      const claim = { type: 'ClaimRun', workerId: random.pick(['a', 'b']), claim: run.attempt + 1, from: run.workerId };
      return [
        () => {
          this.must(claim);
          this.holderIsDead = false;
        },
      ];
    }
    const review = (step) => () =>
      this.must({ type: 'ReviewStep', path: step.path, revision: revisionOf(step), verdict: ALLOW, ...this.fence });
    const ready = [...run.ready].map((path) => stepAt(run, path)).filter(({ kind }) => kind !== 'model');
    return [...ready.map(review), ...this.performing.map((step) => () => this.finish(step))];
  }

  answers() {
    const isAnswered = ({ path, reason }) =>
      reason === 'tool_outcome_unknown' || this.fateOf(path).person !== 'is away';
    return this.waits
      .filter((wait) => needsPerson(wait) && isAnswered(wait))
      .map(
        (wait) => () =>
          this.must({ type: 'EndWaits', by: PEOPLE.admin, answers: [{ waitId: wait.id, ...answerTo(wait, this) }] }),
      );
  }

  /** The worker dies or is stopped, before or after each of its steps has done its work. */
  loseWorker() {
    if (this.run.workerId === null || this.holderIsDead || this.run.crashes >= 3) return;
    for (const step of this.performing)
      if (this.random.percent(50)) this.strays.push(this.reportOf(step, this.perform(step)));
    if (this.random.percent(30)) this.must({ type: 'ReleaseRun', ...this.fence });
    else this.holderIsDead = true;
    if (this.random.percent(30)) this.cancel();
  }

  cancel() {
    if (this.mayCancel) this.wasCancelled ||= this.send(CANCEL).value.length > 0;
  }

  sendAgain(commands, allowed) {
    const command = this.random.pick(commands);
    // These two name no moment, so each does whatever is owed by now.
    if (!command || command.type === 'ProceedRun' || (command.type === 'EndWaits' && this.isOverdue)) return;
    const news = (this.send(command).value ?? []).filter(({ type }) => type !== allowed);
    assert.deepEqual(news, [], `${command.type} took effect out of turn`);
  }

  get isOverdue() {
    return this.run.hasYielded || Date.parse(due(this.run)?.expiresAt) <= this.nowMs;
  }

  mishap() {
    const kind = this.random.below(10);
    if (kind < 4) this.loseWorker();
    else if (kind < 7) this.sendAgain(this.accepted, 'LateOutcomeRecorded');
    else if (kind < 9 && !this.holderIsDead) this.sendAgain(this.strays, 'LateOutcomeRecorded');
    else if (kind === 9) this.cancel();
  }

  /** A long time passes only when nothing else can happen. */
  possibleActions() {
    const owed = due(this.run);
    const actions = [...(owed?.work ? this.work() : []), ...this.answers()];
    if (owed?.proceed) actions.push(() => this.must({ type: 'ProceedRun' }));
    const atMs = Date.parse(owed?.expiresAt);
    if (owed?.expiresAt && (actions.length === 0 || this.isShortWait(owed))) {
      actions.push(() => {
        this.nowMs = Math.max(this.nowMs, atMs);
        this.must({ type: 'EndWaits', answers: [] });
      });
    }
    return actions;
  }

  isShortWait({ expiresAt }) {
    return this.waits.some((wait) => !needsPerson(wait) && wait.expiresAt === expiresAt);
  }
}

/** Drives the seed's run until nobody has anything left to do. */
export function simulate(seed) {
  const simulation = new Simulation(seed);
  simulation.must({ ...creation(), input: INPUT });
  for (let count = 0; count < MAX_ACTIONS; count++) {
    if (simulation.random.percent(simulation.mishapPercent)) simulation.mishap();
    const action = simulation.random.pick(simulation.possibleActions());
    if (!action) return simulation;
    action();
  }
  throw new Error('The run does not come to rest.');
}
