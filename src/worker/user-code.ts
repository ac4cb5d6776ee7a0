import type { Run, Step } from '../../aggregates/run/state.ts';
import type { ToolCall } from '../authoring/agent.ts';
import type { RunContext } from '../authoring/tool.ts';
import type { HideSecrets } from '../secrets.ts';

// The user's code is always given copies, so nothing that it does can change what is recorded, or what runs.

const MAX_ERROR_LENGTH = 4000;

export const runContextOf = (run: Run): RunContext =>
  structuredClone({
    runId: run.id,
    threadId: run.origin.threadId,
    principal: run.principal,
    state: run.sharedState,
    context: run.client.context ?? [],
    forwardedProps: run.client.forwardedProps,
  });

export const toolCallOf = (run: Run, step: Step, input: unknown): ToolCall =>
  ({ ...runContextOf(run), tool: step.name, input: structuredClone(input) }) as ToolCall;

/** What the user's code threw, as text for the record. Anything at all can be thrown. */
export function describeThrown(thrown: unknown, hideSecrets: HideSecrets): string {
  const message = typeof thrown === 'string' ? thrown : (thrown as { message?: unknown } | null)?.message;
  return typeof message === 'string' && message !== ''
    ? hideSecrets(message).slice(0, MAX_ERROR_LENGTH)
    : 'It threw an error.';
}
