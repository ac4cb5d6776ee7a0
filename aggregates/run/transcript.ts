import { asText } from '../json.ts';
import type { Message, ToolMessage } from '../message.ts';
import { replyId, resultId } from './derived-ids.ts';
import type { Call, Run, Step } from './state.ts';

export const resultMessage = (run: Run, step: Step, call: Call): ToolMessage => ({
  id: resultId(run, step.path),
  role: 'tool',
  callId: call.id,
  name: call.calledAs,
  content: step.error
    ? JSON.stringify({ error: step.error.message, code: step.error.code })
    : asText(step.output ?? null),
  failed: step.error !== undefined,
});

/** What an ended step adds to the conversation, if anything. */
export function messageOf(run: Run, step: Step): Message | undefined {
  if (step.endedAt === undefined) return undefined;
  if (step.call) return resultMessage(run, step, step.call);
  if (step.status !== 'success' || !step.parts?.length) return undefined;
  return { id: replyId(run, step.path, step.attempt), role: 'assistant', parts: step.parts };
}

export const stepsInOrder = (run: Run): Step[] =>
  run.steps
    .valueSeq()
    .toArray()
    .sort((one, other) => one.sequence - other.sequence);

/** The replies and tool results of the run so far, with results in the order of their calls. */
export const transcriptOf = (run: Run): Message[] => stepsInOrder(run).flatMap((step) => messageOf(run, step) ?? []);
