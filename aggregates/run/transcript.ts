import { asText, isJsonObject } from '../json.ts';
import { isMcpResult, shownOf } from '../mcp-server/result.ts';
import { type Message, type ToolMessage, textOf } from '../message.ts';
import { replyId, resultId } from './derived-ids.ts';
import { answerOfFlow } from './flow-answer.ts';
import { parentOf, pathsAbove, ROOT, type Run, type Step, stepAt } from './state.ts';

function contentOf({ error, call, output = null }: Step): Pick<ToolMessage, 'content' | 'attachments'> {
  if (error) return { content: JSON.stringify({ error: error.message, code: error.code }) };
  return call?.runner === 'mcp' && isMcpResult(output) ? shownOf(output) : { content: asText(output) };
}

export const resultMessage = (run: Run, step: Step): ToolMessage => ({
  id: resultId(run, step.path),
  role: 'tool',
  callId: step.call?.id ?? '',
  name: step.call?.calledAs ?? step.name,
  ...contentOf(step),
  failed: step.error !== undefined,
});

/** What an ended step of an agent loop adds to that loop's conversation, if anything. */
export function messageOf(run: Run, step: Step): Message | undefined {
  if (step.endedAt === undefined) return undefined;
  if (step.call) return resultMessage(run, step);
  if (step.status !== 'success' || !step.parts?.length) return undefined;
  return { id: replyId(run, step.path, step.attempt), role: 'assistant', parts: step.parts };
}

/**
 * How much of a step belongs to the conversation with the person. An agent's own steps do in `full`. Of a flow only the
 * `text` does, since branches would part calls from their results. Nothing does from within a map or a model's call,
 * nor from a summary or a node that writes JSON for the nodes after it.
 */
export function voiceOf(run: Run, { path, summarizes }: Step): 'full' | 'text' | undefined {
  if (summarizes !== undefined) return undefined;
  const parent = parentOf(path);
  if (parent !== ROOT && parentOf(parent) === ROOT && stepAt(run, parent).kind === 'agent_loop') return 'full';
  for (const above of pathsAbove(path)) {
    const step = run.steps.get(above);
    const writesJson = step?.kind === 'llm' && step.outputAs === undefined;
    if (writesJson || step?.kind === 'map' || step?.call?.id !== undefined) return undefined;
  }
  return 'text';
}

function spokenText({ kind, call, parts, output }: Step): string {
  if (kind === 'model') return textOf(parts ?? []);
  const isNode = kind === 'tool' && call?.id === undefined;
  return isNode && isJsonObject(output) && typeof output.message === 'string' ? output.message : '';
}

/** What an ended step adds to the conversation with the person, if anything. */
export function spokenMessageOf(run: Run, step: Step): Message | undefined {
  const voice = voiceOf(run, step);
  if (voice === 'full') return messageOf(run, step);
  const text = voice && step.status === 'success' ? spokenText(step) : '';
  return text === ''
    ? undefined
    : { id: replyId(run, step.path, step.attempt), role: 'assistant', parts: [{ type: 'text', text }] };
}

export const stepsInOrder = (run: Run): Step[] =>
  run.steps
    .valueSeq()
    .toArray()
    .sort((one, other) => one.sequence - other.sequence);

const saidBySteps = (run: Run): Message[] => stepsInOrder(run).flatMap((step) => spokenMessageOf(run, step) ?? []);

/** What the run's outcome adds to the conversation with the person, if anything. */
export const closingMessageOf = (run: Run): Message | undefined => answerOfFlow(run, saidBySteps(run));

/** The replies and tool results of the run so far, with results in the order of their calls. */
export function transcriptOf(run: Run): Message[] {
  const said = saidBySteps(run);
  return said.concat(answerOfFlow(run, said) ?? []);
}
