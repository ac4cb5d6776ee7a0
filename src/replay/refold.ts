import type { OuterCommand } from '../../aggregates/run/commands.ts';
import { decideAndFold } from '../../aggregates/run/decide.ts';
import type { RunEvent } from '../../aggregates/run/events.ts';
import { evolve } from '../../aggregates/run/evolve.ts';
import { initial, type Run, stepAt } from '../../aggregates/run/state.ts';
import { revisionOf } from '../../aggregates/run/work.ts';
import { commandAt, creationOf, fenceOf, outcomeAt } from './commands.ts';
import type { Change, Difference } from './difference.ts';
import { ModelChecks } from './model-checks.ts';
import { changesIn, courseOf, inWords, isMove, type Move, pathOf, topicOf } from './moves.ts';
import type { Recording } from './records.ts';
import type { Code } from './today.ts';
import { verdictAt } from './verdicts.ts';

/** A move of today's engine that the record has not shown yet. `run` is the state after its decision. */
type Made = { move: Move; run: Run; decision: number };

/** `events` is the run as today's code would have recorded it, as far as the replay got. */
export type Refolded = { differences: Difference[]; events: RunEvent[] };

const NOTHING = 'nothing';

/**
 * Takes the Run aggregate through a recorded run under today's definition. It is sent what came from outside, at the
 * recorded times and in the recorded order, and each move that it makes is held against the step's next recorded one.
 */
class Refolding {
  readonly differences: Difference[] = [];
  readonly events: RunEvent[] = [];
  private run = initial;
  private decisions = 0;
  private readonly unmatched = new Map<string, Made[]>();
  private readonly models: ModelChecks;
  /** The record is folded only to explain a difference. */
  private recorded = { run: initial, length: 0 };

  constructor(
    private readonly recording: Recording,
    private readonly code: Code,
  ) {
    this.models = new ModelChecks(recording, code, (index) => this.recordedRunAt(index));
  }

  async follow(goesOn: (difference: Difference) => boolean): Promise<void> {
    const { created, events } = this.recording;
    this.send(creationOf(events, created), created.at);
    for (const [index, event] of events.entries()) {
      const known = this.differences.length;
      if (!isMove(event)) this.send(commandAt(this.run, events, index), event.at);
      else {
        const prompting = this.unmatched.has(pathOf(event)) ? undefined : this.prompt(event, index);
        if (prompting) await prompting;
        this.match(event, index);
      }
      if (this.differences.length > known && !this.differences.slice(known).every(goesOn)) return;
    }
    this.reportExtra(Infinity);
  }

  private send(command: OuterCommand | undefined, at: string): void {
    if (!command) return;
    const decided = decideAndFold(this.run, { ...command, at, definition: this.code.definition });
    // What a refusal keeps from happening is then found missing.
    if (!decided.ok) return;
    const { state: run, events } = decided.value;
    const decision = ++this.decisions;
    this.run = run;
    this.models.saw(run);
    for (const move of events) {
      this.events.push(move);
      if (!isMove(move)) continue;
      const made = { move, run, decision };
      if (!this.unmatched.get(pathOf(move))?.push(made)) this.unmatched.set(pathOf(move), [made]);
    }
  }

  /** Sends what the recorded move was the engine's answer to. Only a verdict has to be waited for. */
  private prompt(move: Move, index: number): Promise<void> | undefined {
    const { run, recording } = this;
    const path = pathOf(move);
    const { status, attempt = 0 } = run.steps.get(path) ?? {};
    const isCutOff = move.type === 'AttemptEnded' && move.errorCode === 'interrupted';
    if (isCutOff || move.type === 'StepStopRequested')
      return void this.send(commandAt(run, recording.events, index), move.at);
    if (status === 'pending') return this.review(move, index);
    const outcome = run.executing.has(path) && outcomeAt(recording.events, index, stepAt(run, path));
    if (!outcome) return undefined;
    const checked = outcome.modelCall && this.models.check(path, outcome.modelCall);
    if (checked?.changes.length) this.differ(path, checked.changes, true);
    this.send(
      { type: 'ReportOutcome', path, attempt, outcome: { ...outcome, modelCall: checked?.call }, ...fenceOf(run) },
      move.at,
    );
    return undefined;
  }

  private async review(move: Move, index: number): Promise<void> {
    const { run, code, recording } = this;
    const step = stepAt(run, pathOf(move));
    const verdict = await verdictAt(code, recording, run, step, index);
    this.send({ type: 'ReviewStep', path: step.path, revision: revisionOf(step), verdict, ...fenceOf(run) }, move.at);
  }

  private match(recorded: Move, index: number): void {
    const path = pathOf(recorded);
    const line = this.unmatched.get(path);
    const made = line?.shift();
    if (line?.length === 0) this.unmatched.delete(path);
    if (!made || courseOf(made.move) !== courseOf(recorded)) {
      // What today's code did besides, in an earlier decision, is where it left the record.
      const hasBranched = !made && this.firstUnmatched()?.move.type === 'EdgesTaken';
      if (this.reportExtra(hasBranched ? Infinity : (made?.decision ?? this.decisions))) return;
      const today = made ? inWords(made.move) : this.whatHappensInstead(path);
      this.differ(path, [{ what: topicOf(recorded, made?.move, this.run), recorded: inWords(recorded), today }], false);
      return;
    }
    const changes = changesIn(recorded, made.move, () => this.recordedRunAt(index), made.run);
    if (changes.length > 0) this.differ(path, changes, true);
    if (recorded.type === 'StepStarted' && made.run.steps.get(path)?.kind === 'model')
      this.models.started(path, made.run, index);
  }

  private firstUnmatched(): Made | undefined {
    const [line] = this.unmatched.values();
    return line?.[0];
  }

  private whatHappensInstead(path: string): string {
    const other = this.firstUnmatched()?.move;
    if (other) return `${NOTHING}, but ${pathOf(other) || 'the run'} ${inWords(other)}`;
    return this.run.steps.get(path)?.status === 'waiting' ? 'still waits' : NOTHING;
  }

  private reportExtra(beforeDecision: number): boolean {
    const extra = this.firstUnmatched();
    if (!extra || extra.decision >= beforeDecision) return false;
    const { move } = extra;
    // The last node of a graph records no edges.
    const [what, recorded] =
      move.type === 'EdgesTaken' ? ['the branch', courseOf({ ...move, taken: [] })] : ['what the step does', NOTHING];
    this.differ(pathOf(move), [{ what, recorded, today: inWords(move) }], false);
    return true;
  }

  private differ(step: string, changes: Change[], keepsCourse: boolean): void {
    this.differences.push({ runId: this.recording.created.runId, step, changes, keepsCourse });
  }

  /** With the event at `index`. */
  private recordedRunAt(index: number): Run {
    const from = this.recorded.length <= index + 1 ? this.recorded : { run: initial, length: 0 };
    this.recorded = {
      run: this.recording.events.slice(from.length, index + 1).reduce(evolve, from.run),
      length: index + 1,
    };
    return this.recorded.run;
  }
}

/** It stops at the first difference that `goesOn` does not take. */
export async function refold(
  recording: Recording,
  code: Code,
  goesOn: (difference: Difference) => boolean,
): Promise<Refolded> {
  const refolding = new Refolding(recording, code);
  await refolding.follow(goesOn);
  return refolding;
}
