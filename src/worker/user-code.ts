import { copyOf } from '../../aggregates/json.ts';
import { actorOf } from '../../aggregates/run/inheriting/heirlooms.ts';
import type { Run, Step } from '../../aggregates/run/state.ts';
import type { Timers } from '../../commands/ports.ts';
import type { ToolCall } from '../authoring/agent.ts';
import type { RunContext } from '../authoring/tool.ts';
import type { HideSecrets } from '../secrets.ts';

// The user's code is always given copies, so nothing that it does can change what is recorded, or what runs.

const MAX_REMARK_LENGTH = 4000;

export const runContextOf = (run: Run): RunContext => ({
  runId: run.id,
  threadId: run.origin.threadId,
  principal: copyOf(actorOf(run)),
  state: copyOf(run.sharedState),
  context: copyOf(run.client.context) ?? [],
  forwardedProps: copyOf(run.client.forwardedProps),
});

export const toolCallOf = (run: Run, step: Step, input: unknown): ToolCall =>
  Object.assign(runContextOf(run), { tool: step.name, input: copyOf(input) }) as ToolCall;

/** How the user's code ended. Anything at all can be returned or thrown. */
export type Settled = { value: unknown } | { thrown: unknown };

export async function settle(work: () => unknown): Promise<Settled> {
  try {
    return { value: await work() };
  } catch (thrown) {
    return { thrown };
  }
}

/** Gives undefined once the time is up or the signal aborts, so that code that hangs holds no timer after a stop. */
export function answerWithin<Answer>(
  timers: Timers,
  timeoutMs: number,
  asked: Promise<Answer>,
  signal?: AbortSignal,
): Promise<Answer | undefined> {
  return new Promise((resolve, reject) => {
    const giveUp = (): void => {
      cancelTimer();
      signal?.removeEventListener('abort', giveUp);
      resolve(undefined);
    };
    const cancelTimer = timers.after(timeoutMs, giveUp);
    signal?.addEventListener('abort', giveUp);
    asked.then(resolve, reject).finally(giveUp);
    if (signal?.aborted) giveUp();
  });
}

/** A reason, an error or a line of progress from the user's code, made fit to keep and to show. */
export const remark = (text: string, hideSecrets: HideSecrets): string => hideSecrets(text).slice(0, MAX_REMARK_LENGTH);

export function describeThrown(thrown: unknown, hideSecrets: HideSecrets): string {
  const message = typeof thrown === 'string' ? thrown : (thrown as { message?: unknown } | null)?.message;
  return typeof message === 'string' && message !== '' ? remark(message, hideSecrets) : 'The error has no message.';
}
