import { questionOf } from '../../aggregates/input.ts';
import { asText, type Json, parseJson } from '../../aggregates/json.ts';
import type { AssistantPart } from '../../aggregates/message.ts';
import type { Run, Step } from '../../aggregates/run/state.ts';
import type { Ending } from './watch-runs.ts';

/** What people, models and tools wrote, by the attribute that the GenAI conventions give it. */
export type Content = Record<string, Json | undefined>;

const text = (content: string): Json => ({ type: 'text', content });

const partOf = (part: AssistantPart): Json =>
  part.type === 'call'
    ? { type: 'tool_call', id: part.callId, name: part.name, arguments: parseJson(part.arguments) ?? part.arguments }
    : { type: part.type, content: part.text };

const answer = (parts: Json[], reason = 'stop'): Json => [{ role: 'assistant', parts, finish_reason: reason }];

export const contentOfRun = ({ input, outcome }: Run): Content => ({
  'gen_ai.input.messages': [{ role: 'user', parts: [text(questionOf(input))] }],
  'gen_ai.output.messages': outcome?.output === undefined ? undefined : answer([text(asText(outcome.output))]),
});

export function contentOfAttempt({ call, input, output, parts }: Step, { isFinal, modelCall }: Ending): Content {
  if (call) return { 'gen_ai.tool.call.arguments': input, 'gen_ai.tool.call.result': isFinal ? output : undefined };
  return {
    'gen_ai.output.messages': isFinal && parts ? answer(parts.map(partOf), modelCall?.finishReason) : undefined,
  };
}
