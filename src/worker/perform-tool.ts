import { mayRunAgain, type ToolDefinition } from '../../aggregates/definition/definition.ts';
import { isJsonObject, type JsonObject } from '../../aggregates/json.ts';
import type { StepOutcome } from '../../aggregates/run/commands.ts';
import type { ErrorCode } from '../../aggregates/run/events.ts';
import type { Run, Step } from '../../aggregates/run/state.ts';
import { outcomeUnknown } from '../../aggregates/run/step-events.ts';
import type { Wrapper } from '../authoring/agent.ts';
import type { Tool } from '../authoring/tool.ts';
import type { Surroundings } from './surroundings.ts';
import { checkResult, recordable } from './tool-result.ts';
import { describeThrown, runContextOf, toolCallOf } from './user-code.ts';
import { sleep, TIMED_OUT, within } from './waiting.ts';

const MAX_RETRY_DELAY_MS = 30_000;
const MAX_PROGRESS_LENGTH = 4000;

export type ToolJob = {
  run: Run;
  step: Step;
  pinned: ToolDefinition;
  code: Tool;
  wrappers: readonly Wrapper[];
  /** Aborts when the run is cancelled, or is no longer this worker's. */
  stop: AbortSignal;
  /** Whether the worker is sure, at this moment, that the claim is its own. */
  mayStart(): Promise<boolean>;
};

/** `late` gives the real outcome of a tool that was given up on, if that ever comes. */
export type Performed = { outcome: StepOutcome; late?: Promise<StepOutcome | undefined> };

type Settled = { value: unknown } | { thrown: unknown };

const settle = (work: () => unknown): Promise<Settled> =>
  (async () => work())().then(
    (value) => ({ value }),
    (thrown) => ({ thrown }),
  );

/**
 * One attempt at a tool call: wrappers, then retry, then timeout, then the tool. It keeps its own account of what the
 * tool did, so that no wrapper can pass off an effect that happened, or may have, as one that did not.
 */
export class ToolPerformance {
  private tries = 0;
  private returned = false;
  /** The try that was cut off and may still take effect. */
  private cutOff: Promise<Settled> | undefined;
  private running: Promise<Settled> | undefined;
  private isOver = false;
  private stateChanges: JsonObject | undefined;

  constructor(
    private readonly surroundings: Surroundings,
    private readonly job: ToolJob,
  ) {}

  async perform(): Promise<Performed> {
    const settled = await this.untilGivenUp(this.throughWrappers());
    this.isOver = true;
    const unsure = this.running ?? this.cutOff;
    const outcome = { ...this.outcomeOf(settled), tries: this.tries > 1 ? this.tries : undefined };
    if (outcome.status !== 'unknown' || !unsure) return { outcome };
    // A tool that only reports the abort has told nothing new.
    const isAbort = (thrown: unknown): boolean => /^(Abort|Timeout)Error$/.test(String((thrown as Error | null)?.name));
    const late = unsure.then((real) => ('thrown' in real && isAbort(real.thrown) ? undefined : this.told(real)));
    return { outcome, late };
  }

  /** Gives up a grace period after a cancel, or when wrappers hang past all the time that the tool could need. */
  private untilGivenUp(work: Promise<Settled>): Promise<Settled | undefined> {
    const { timers, limits } = this.surroundings.context;
    const { stop, pinned, wrappers } = this.job;
    const { attempts } = pinned.retry;
    const longestMs = (attempts + 1) * pinned.timeoutMs + (attempts - 1) * MAX_RETRY_DELAY_MS;
    return new Promise((resolve) => {
      const cancels: (() => void)[] = [() => stop.removeEventListener('abort', startGrace)];
      const finish = (settled?: Settled): void => {
        for (const cancel of cancels) cancel();
        resolve(settled);
      };
      const startGrace = (): void => void cancels.push(timers.after(limits.cancelGraceMs, finish));
      if (wrappers.length > 0) cancels.push(timers.after(longestMs, finish));
      if (stop.aborted) startGrace();
      else stop.addEventListener('abort', startGrace);
      void work.then(finish);
    });
  }

  private async throughWrappers(): Promise<Settled> {
    const { run, step, wrappers } = this.job;
    let tool: Promise<Settled> | undefined;
    let wrappersAreDone = false;
    const innermost = async (): Promise<unknown> => {
      if (wrappersAreDone && !tool) throw new Error('next() was called after the wrapper had returned.');
      tool ??= this.withRetries();
      const settled = await tool;
      if ('thrown' in settled) throw settled.thrown;
      return settled.value;
    };
    const from = (index: number): Promise<unknown> => {
      const wrapper = wrappers[index];
      const result = wrapper
        ? (async () => wrapper(toolCallOf(run, step, step.input), () => from(index + 1)))()
        : innermost();
      // A wrapper that does not await next() must not bring the process down.
      result.catch(() => {});
      return result;
    };
    const settled = await settle(() => from(0));
    wrappersAreDone = true;
    await tool;
    return settled;
  }

  private async withRetries(): Promise<Settled> {
    const { pinned, code, stop, mayStart } = this.job;
    const isSafe = mayRunAgain({ readOnly: code.readOnly ?? false, idempotent: code.idempotent ?? false });
    const attempts = isSafe ? pinned.retry.attempts : 1;
    let last: Settled = { thrown: new Error('The run was stopped before the tool ran.') };
    while ((await mayStart()) && !stop.aborted && !this.isOver) {
      last = await this.tryOnce();
      if ('value' in last || this.tries >= attempts) break;
      const delayMs = Math.min(pinned.retry.delayMs * 2 ** (this.tries - 1), MAX_RETRY_DELAY_MS);
      await sleep(this.surroundings.context.timers, delayMs, stop);
    }
    return last;
  }

  private async tryOnce(): Promise<Settled> {
    const { context, live, hideSecrets } = this.surroundings;
    const { run, step, pinned, code, stop } = this.job;
    const { path, attempt } = step;
    const controller = new AbortController();
    const abort = (): void => controller.abort(stop.reason);
    let changes: JsonObject | undefined;
    stop.addEventListener('abort', abort);
    this.tries += 1;
    const running = settle(() =>
      code.run(structuredClone(step.input), {
        ...runContextOf(run),
        idempotencyKey: step.call?.idempotencyKey ?? '',
        signal: controller.signal,
        progress: (message) => {
          const text = hideSecrets(String(message)).slice(0, MAX_PROGRESS_LENGTH);
          if (!this.isOver) live.publish(run.id, { kind: 'progress', text, path, attempt });
        },
        setState: (more) => {
          const json = recordable(more, context.limits, hideSecrets);
          if (!isJsonObject(json)) throw new TypeError('setState takes an object of the keys to set.');
          changes = { ...changes, ...json };
        },
      }),
    );
    this.running = running;
    const settled = await within(context.timers, pinned.timeoutMs, running);
    this.running = undefined;
    stop.removeEventListener('abort', abort);
    if (settled === TIMED_OUT) {
      const timeout = new DOMException(`The tool did not finish within ${pinned.timeoutMs} ms.`, 'TimeoutError');
      controller.abort(timeout);
      this.cutOff = running;
      return { thrown: timeout };
    }
    if ('thrown' in settled) {
      if (stop.aborted) this.cutOff = running;
      return settled;
    }
    this.returned = true;
    this.stateChanges = changes;
    return settle(() => checkResult(code.output, settled.value));
  }

  private told(settled: Settled): StepOutcome {
    const { context, hideSecrets } = this.surroundings;
    const failure = (code: ErrorCode, thrown: unknown): StepOutcome => {
      const why = describeThrown(thrown, hideSecrets);
      if (code === 'tool_error') return { status: 'failed', error: { code, message: why } };
      // It took effect, so the same call again must not run without a person knowing.
      const status = this.job.pinned.readOnly ? 'failed' : 'unknown';
      return { status, error: { code, message: `The tool ran, but its result cannot be used. ${why}` } };
    };
    if ('thrown' in settled) return failure(this.returned ? 'invalid_result' : 'tool_error', settled.thrown);
    try {
      const output = recordable(settled.value, context.limits, hideSecrets);
      return { status: 'success', output, stateChanges: this.stateChanges };
    } catch (thrown) {
      return failure('invalid_result', thrown);
    }
  }

  private outcomeOf(settled: Settled | undefined): StepOutcome {
    const { pinned, stop } = this.job;
    const wasCutOff = !this.returned && (this.running ?? this.cutOff) !== undefined;
    const why = stop.aborted
      ? 'The run was stopped before the tool had finished.'
      : `The tool did not finish within ${pinned.timeoutMs} ms.`;
    if (!pinned.readOnly && (wasCutOff || (this.returned && !settled))) {
      return { status: 'unknown', error: { ...outcomeUnknown(why), ...(!stop.aborted && { code: 'timeout' }) } };
    }
    if (settled && 'value' in settled) return this.told(settled);
    if (stop.aborted && (wasCutOff || this.tries === 0 || !settled)) {
      return { status: 'cancelled', error: { code: 'cancelled', message: why } };
    }
    return settled && !wasCutOff ? this.told(settled) : { status: 'failed', error: { code: 'timeout', message: why } };
  }
}
