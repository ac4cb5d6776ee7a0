import { longestTryMs, mayRunAgain } from '../../aggregates/definition/definition.ts';
import type { StepOutcome } from '../../aggregates/run/commands.ts';
import type { ErrorCode } from '../../aggregates/run/events.ts';
import { outcomeUnknown } from '../../aggregates/run/step-events.ts';
import { fateOf, McpFailure } from '../../gateways/mcp-client/failure.ts';
import type { Wrapper } from '../authoring/agent.ts';
import { isRepeatable } from '../authoring/tool.ts';
import type { Surroundings } from './surroundings.ts';
import { checkResult, recordable } from './tool-result.ts';
import { MAX_RETRY_DELAY_MS, type ToolTask, ToolTries } from './tool-tries.ts';
import { throughWrappers } from './tool-wrappers.ts';
import { describeThrown, type Settled, settle, toolCallOf } from './user-code.ts';

export type ToolJob = ToolTask & { wrappers: readonly Wrapper[] };

/** `late` gives the real outcome of a tool that was given up on, if that ever comes. */
export type Performed = { outcome: StepOutcome; late?: Promise<StepOutcome | undefined> };

/** How the outermost wrapper ended, or why nobody waited for it any longer. */
type Ending = Settled | { givenUp: string };

const STOPPED = 'The run was stopped before the call had finished.';

const ended = (status: StepOutcome['status'], code: ErrorCode, message: string): StepOutcome => ({
  status,
  error: { code, message },
});

/** The code of an MCP server's failure, if that is how it ended. */
const ownCodeOf = (ending: Ending): ErrorCode | undefined =>
  'thrown' in ending && ending.thrown instanceof McpFailure ? ending.thrown.code : undefined;

const isAbort = (thrown: unknown): boolean => /^(Abort|Timeout)Error$/.test(String((thrown as Error | null)?.name));

/**
 * One attempt at a tool call. Its outcome follows from what the tool did before what the wrappers say, so that none of
 * them can pass off an effect that happened, or may have, as one that did not.
 */
export class ToolPerformance {
  private readonly tries: ToolTries;
  private readonly hasEffects: boolean;

  constructor(
    private readonly surroundings: Surroundings,
    private readonly job: ToolJob,
  ) {
    this.tries = new ToolTries(surroundings, job);
    this.hasEffects = !(job.pinned.readOnly && job.code.readOnly);
  }

  async perform(): Promise<Performed> {
    const { tries } = this;
    const { run, step, wrappers } = this.job;
    const copyOfCall = () => toolCallOf(run, step, step.input);
    const ending = await this.untilGivenUp(throughWrappers(wrappers, copyOfCall, () => tries.run()));
    tries.abandon();
    const outcome: StepOutcome = this.outcomeOf(ending);
    if (tries.count > 1) outcome.tries = tries.count;
    // Whether there is another attempt is for its node's policy to say.
    const isFinal = 'thrown' in ending && fateOf(ending.thrown) === 'final';
    if (outcome.error && !isFinal && !tries.hasReturned && !this.job.stop.aborted && isRepeatable(this.job.code))
      outcome.retry = {};
    if (tries.count > 0) this.surroundings.throttles.report(step.name, this.job.code, outcome);
    const mayHearMore = outcome.status === 'unknown' && !tries.hasReturned && tries.cutOff.length > 0;
    return mayHearMore ? { outcome, late: this.lateOutcome() } : { outcome };
  }

  /** Gives up a grace period after a stop, or when the code around the tool outlasts all its tries by a whole timeout. */
  private untilGivenUp(work: Promise<Settled>): Promise<Ending> {
    const { timers, limits } = this.surroundings.context;
    const { stop, pinned, wrappers, code } = this.job;
    const { attempts } = pinned.retry;
    const longestMs = (attempts + 1) * longestTryMs(pinned) + (attempts - 1) * MAX_RETRY_DELAY_MS;
    return new Promise((resolve) => {
      const cancels: (() => void)[] = [];
      const finish = (ending: Ending): void => {
        for (const cancel of cancels) cancel();
        resolve(ending);
      };
      const giveUpAfter = (delayMs: number, why: string): void =>
        void cancels.push(timers.after(delayMs, () => finish({ givenUp: why })));
      const startGrace = (): void => giveUpAfter(limits.cancelGraceMs, STOPPED);
      if (wrappers.length > 0 || code.output) {
        giveUpAfter(longestMs, `The call, with its wrappers and checks, did not finish within ${longestMs} ms.`);
      }
      cancels.push(stop.onAbort(startGrace));
      void work.then(finish);
    });
  }

  private outcomeOf(ending: Ending): StepOutcome {
    const { hasReturned, cutOff, count, timeout } = this.tries;
    const isStopped = this.job.stop.aborted;
    const isInDoubt = this.hasEffects && !hasReturned;
    if (isInDoubt && cutOff.length > 0) {
      if (isStopped) return { status: 'unknown', error: outcomeUnknown(STOPPED) };
      return ended(
        'unknown',
        ownCodeOf(ending) ?? 'timeout',
        outcomeUnknown(timeout?.message ?? this.describe(ending)).message,
      );
    }
    if ('value' in ending) return this.resultOf(ending.value);
    const why = this.describe(ending);
    if (isInDoubt && this.followsCrash()) {
      return { status: 'unknown', error: outcomeUnknown(`The tool was interrupted, and then failed (${why}).`) };
    }
    if (hasReturned) return this.unusable(why);
    if (isStopped && (count === 0 || cutOff.length > 0 || 'givenUp' in ending)) {
      return ended('cancelled', 'cancelled', STOPPED);
    }
    const ranOutOfTime = 'givenUp' in ending || (timeout !== undefined && ending.thrown === timeout);
    return ended('failed', ranOutOfTime ? 'timeout' : (ownCodeOf(ending) ?? 'tool_error'), why);
  }

  /** Whether it runs again with nobody having checked. A failure now then says nothing of the attempt before. */
  private followsCrash(): boolean {
    const { step, pinned, code } = this.job;
    return step.setbacks.at(-1)?.status === 'interrupted' && mayRunAgain(pinned) && isRepeatable(code);
  }

  private describe(ending: Ending): string {
    if ('givenUp' in ending) return ending.givenUp;
    return describeThrown('thrown' in ending ? ending.thrown : undefined, this.surroundings.hideSecrets);
  }

  private resultOf(value: unknown): StepOutcome {
    const { context, hideSecrets } = this.surroundings;
    try {
      const output = recordable(value, context.limits, hideSecrets);
      return { status: 'success', output, stateChanges: this.tries.stateChanges };
    } catch (thrown) {
      return this.unusable(this.describe({ thrown }));
    }
  }

  private unusable(why: string): StepOutcome {
    if (!this.tries.hasReturned) return ended('failed', 'invalid_result', `A wrapper's result cannot be used. ${why}`);
    // It took effect, so the same call again must not run without a person knowing.
    const status = this.hasEffects ? 'unknown' : 'failed';
    return ended(status, 'invalid_result', `The tool ran, but its result cannot be used. ${why}`);
  }

  /** The first try to succeed, or else an error of the tool's own. One that only reports the abort is no news. */
  private async lateOutcome(): Promise<StepOutcome | undefined> {
    const { context, hideSecrets } = this.surroundings;
    const results = this.tries.cutOff.map(async (running) => {
      const real = await running;
      if ('thrown' in real) throw real.thrown;
      return real.value;
    });
    const first = await settle(() => Promise.any(results));
    if ('thrown' in first) {
      const thrown = (first.thrown as AggregateError).errors.findLast(
        (error) => !isAbort(error) && fateOf(error) !== 'in_doubt',
      );
      return thrown === undefined ? undefined : ended('failed', 'tool_error', this.describe({ thrown }));
    }
    try {
      const checked = await checkResult(this.job.code.output, first.value);
      return { status: 'success', output: recordable(checked, context.limits, hideSecrets) };
    } catch (thrown) {
      return ended('success', 'invalid_result', `Its result cannot be kept. ${this.describe({ thrown })}`);
    }
  }
}
