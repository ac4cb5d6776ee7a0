import { asText, isJsonObject, type Json } from '../json.ts';
import { type Message, textOf } from '../message.ts';
import { replyId } from './derived-ids.ts';
import { ROOT, type Run } from './state.ts';

/** A value as a person is told it: its `message`, a tool node's result without the envelope, or else its JSON. */
function inWords(value: Json): string {
  if (!isJsonObject(value)) return value === null ? '' : asText(value);
  if (typeof value.message === 'string') return value.message;
  const result = value.type === 'tool' && isJsonObject(value.result) ? value.result.structured_content : undefined;
  return result === undefined ? asText(value) : inWords(result);
}

/** A flow's output as its last reply, unless its nodes have `said` all of it. An agent's answer is a reply already. */
export function answerOfFlow(run: Run, said: readonly Message[]): Message | undefined {
  const { status, output = null } = run.outcome ?? {};
  if (status !== 'success' || run.steps.some(({ kind }) => kind === 'agent_loop')) return undefined;
  const texts = new Set(['', ...said.map((message) => (message.role === 'assistant' ? textOf(message.parts) : ''))]);
  const text = inWords(output);
  const isSaid = (value: Json): boolean => texts.has(inWords(value));
  const branches = isJsonObject(output) ? Object.values(output) : [];
  if (texts.has(text) || (branches.some(inWords) && branches.every(isSaid))) return undefined;
  return { id: replyId(run, ROOT, 0), role: 'assistant', parts: [{ type: 'text', text }] };
}
