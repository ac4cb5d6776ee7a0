import { longestTryMs, type ToolDefinition } from '../../aggregates/definition/definition.ts';
import { copyOf, isJsonObject, type JsonObject } from '../../aggregates/json.ts';
import type { Run, Step } from '../../aggregates/run/state.ts';
import { fateOf } from '../../gateways/mcp-client/failure.ts';
import { isRepeatable, type RunContext, type Tool, type ToolContext } from '../authoring/tool.ts';
import { nodeContextOf } from './node-context.ts';
import { Stop, withSignal } from './stop.ts';
import type { Surroundings } from './surroundings.ts';
import { checkResult, recordable } from './tool-result.ts';
import { describeThrown, remark, type Settled, settle } from './user-code.ts';
import { sleep } from './waiting.ts';

export const MAX_RETRY_DELAY_MS = 30_000;

export type ToolTask = {
  run: Run;
  step: Step;
  pinned: ToolDefinition;
  code: Tool;
  /** Aborts when the run is cancelled, or is no longer this worker's. */
  stop: Stop;
  /** Whether the worker is sure, at this moment, that the claim is its own. */
  mayStart(): Promise<boolean>;
};

/** What one try has asked `setState` for. */
type StateDraft = { changes?: JsonObject; fault?: Error };

/** Retry, then timeout, then the tool, with an account of what the tool itself did that no wrapper can touch. */
export class ToolTries {
  count = 0;
  /** Once the tool has returned, it has taken effect, whatever becomes of its result. */
  hasReturned = false;
  stateChanges: JsonObject | undefined;
  /** The real ends of the tries that were timed out, stopped or lost on the way, each of which may have taken effect. */
  readonly cutOff: Promise<Settled>[] = [];
  /** The error of the last try that ran out of time. */
  timeout: DOMException | undefined;
  private isAbandoned = false;
  private heardProgress: (() => void) | undefined;
  private cutOffRunningTry: ((reason: DOMException) => void) | undefined;

  constructor(
    private readonly surroundings: Surroundings,
    private readonly task: ToolTask,
  ) {}

  async run(): Promise<Settled> {
    const { pinned, code, stop, mayStart } = this.task;
    const attempts = isRepeatable(code) ? pinned.retry.attempts : 1;
    let last: Settled | undefined;
    while ((await mayStart()) && !stop.aborted && !this.isAbandoned) {
      const draft: StateDraft = {};
      last = await this.tryOnce(draft);
      if ('value' in last) return this.accept(last.value, draft);
      if (this.count >= attempts || this.isAbandoned || fateOf(last.thrown) === 'final') break;
      const delayMs = Math.min(pinned.retry.delayMs * 2 ** (this.count - 1), MAX_RETRY_DELAY_MS);
      await sleep(this.surroundings.context.timers, delayMs, stop.signal);
    }
    return last ?? { thrown: new Error('The run was stopped before the tool ran.') };
  }

  /** Starts no further try, and stops waiting for one that is running. */
  abandon(): void {
    this.isAbandoned = true;
    this.cutOffRunningTry?.(new DOMException('The call was given up.', 'AbortError'));
  }

  private tryOnce(draft: StateDraft): Promise<Settled> {
    const { step, pinned, code, stop } = this.task;
    const controller = new Stop();
    const stopPassingOn = stop.onAbort(() => controller.abort());
    this.count += 1;
    const running = settle(() => code.run(copyOf(step.input), this.contextFor(controller, draft)));

    return new Promise((resolve) => {
      const end = (settled: Settled, isCutOff: boolean): void => {
        if (this.cutOffRunningTry !== cutOff) return;
        this.cutOffRunningTry = undefined;
        this.heardProgress = undefined;
        cancelTimeout();
        stopPassingOn();
        if (isCutOff) this.cutOff.push(running);
        resolve(settled);
      };
      const cutOff = (reason: DOMException): void => {
        end({ thrown: reason }, true);
        controller.abort(reason);
      };
      const { timers, clock } = this.surroundings.context;
      const startedAtMs = clock.monotonicMs();
      const timeOutAt = (totalMs: number, elapsedMs = 0): (() => void) =>
        timers.after(totalMs - elapsedMs, () => {
          const why = `The tool did not finish within ${totalMs} ms (timeoutMs, by default LIMIT_TOOL_TIMEOUT_MS).`;
          this.timeout = new DOMException(why, 'TimeoutError');
          cutOff(this.timeout);
        });
      let cancelTimeout = timeOutAt(pinned.timeoutMs);
      this.heardProgress = () => {
        const elapsedMs = Math.floor(clock.monotonicMs() - startedAtMs);
        cancelTimeout();
        cancelTimeout = timeOutAt(Math.min(elapsedMs + pinned.timeoutMs, longestTryMs(pinned)), elapsedMs);
      };
      this.cutOffRunningTry = cutOff;
      // A tool that throws because it was told to stop may already have sent its request.
      void running.then((settled) =>
        end(settled, 'thrown' in settled && (stop.aborted || fateOf(settled.thrown) === 'in_doubt')),
      );
    });
  }

  private async accept(result: unknown, { changes, fault }: StateDraft): Promise<Settled> {
    this.hasReturned = true;
    this.stateChanges = changes;
    return fault ? { thrown: fault } : settle(() => checkResult(this.task.code.output, result));
  }

  private contextFor(stop: Stop, draft: StateDraft): ToolContext {
    const { context, live, hideSecrets, sawOutput } = this.surroundings;
    const { run, step } = this.task;
    const { path, attempt } = step;
    const own: Omit<ToolContext, keyof RunContext | 'signal'> = {
      idempotencyKey: step.call?.idempotencyKey ?? '',
      approved: step.call?.approved ?? false,
      progress: (message) => {
        if (this.task.pinned.mcp) this.heardProgress?.();
        const text = remark(String(message), hideSecrets);
        if (this.isAbandoned) return;
        live.publish(run.id, { kind: 'progress', text, path, attempt });
        sawOutput?.(run, step, { kind: 'progress', text });
      },
      // It does not throw: that would make a tool that has just taken effect look as if it had failed.
      setState: (more) => {
        try {
          const json = recordable(more, context.limits, hideSecrets);
          if (!isJsonObject(json)) throw new Error('It takes an object of the keys to set.');
          draft.changes = { ...draft.changes, ...json };
        } catch (thrown) {
          draft.fault = new Error(`setState: ${describeThrown(thrown, hideSecrets)}`);
        }
      },
    };
    const base = nodeContextOf(run, context.definitions.of(run.origin.definitionChecksum), step);
    return withSignal(Object.assign(base, own), stop);
  }
}
