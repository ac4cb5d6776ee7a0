import { copyOf } from '../../aggregates/json.ts';
import type { Context } from '../../commands/context.ts';
import type { Logger } from '../../projections/ports.ts';
import type { ObservedStep } from '../authoring/observers.ts';

const MAX_UNFINISHED_CALLS = 1000;
const COMPLAINT_PAUSE_MS = 60_000;

/** Calls one of the app's observers, in order, and keeps whatever it does away from the runs. */
export class ObserverCalls<News extends ObservedStep> {
  /** Each cancels the timer of a call that has not finished. */
  private readonly unfinished = new Set<() => void>();
  private faults = 0;
  private quietUntilMs = Number.NEGATIVE_INFINITY;
  private isStopped = false;

  constructor(
    private readonly name: string,
    private readonly observer: (news: News) => unknown,
    private readonly context: Context,
    private readonly logger: Logger,
  ) {}

  tell(news: News): void {
    queueMicrotask(() => this.call(news));
  }

  stop(): void {
    this.isStopped = true;
    for (const cancel of this.unfinished) cancel();
  }

  private call(news: News): void {
    if (this.isStopped) return;
    const { runId, traceId, path: step } = news;
    const about = { runId, traceId, step };
    if (this.unfinished.size >= MAX_UNFINISHED_CALLS) {
      this.complain(about, `was skipped, because ${MAX_UNFINISHED_CALLS} of its calls have not finished`);
      return;
    }
    const threw = (thrown: unknown): void => this.complain({ ...about, cause: stackOf(thrown) }, 'threw');
    try {
      const { observer } = this;
      const result = observer(copyOf(news));
      if (result !== undefined) this.awaitInTime(Promise.resolve(result).catch(threw), about);
    } catch (thrown) {
      threw(thrown);
    }
  }

  private awaitInTime(call: Promise<unknown>, about: object): void {
    const { timers, limits } = this.context;
    const cancel = timers.after(limits.hookTimeoutMs, () => {
      this.unfinished.delete(cancel);
      this.complain(about, `did not finish within ${limits.hookTimeoutMs} ms (LIMIT_HOOK_TIMEOUT_MS)`);
    });
    this.unfinished.add(cancel);
    void call.then(() => {
      cancel();
      this.unfinished.delete(cancel);
    });
  }

  private complain(about: object, what: string): void {
    this.faults += 1;
    const nowMs = this.context.clock.monotonicMs();
    if (nowMs < this.quietUntilMs) return;
    this.quietUntilMs = nowMs + COMPLAINT_PAUSE_MS;
    this.logger.warn({ ...about, observer: this.name, faults: this.faults }, `The observer ${this.name} ${what}.`);
  }
}

/** Not the whole object: an HTTP client's error carries the request, with its credentials. */
function stackOf(thrown: unknown): string | undefined {
  try {
    return String(thrown instanceof Error ? thrown.stack : thrown);
  } catch {
    return undefined;
  }
}
