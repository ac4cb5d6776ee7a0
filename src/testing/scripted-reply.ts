import { randomBytes } from 'node:crypto';
import type { LanguageModelV3GenerateResult, LanguageModelV3ToolCall } from '@ai-sdk/provider';

type ScriptedCall = {
  /** `orders.refund` or `orders_refund`. */
  name: string;
  /** A string is sent as it is, which is how to script broken arguments. */
  input: unknown;
  id?: string;
};

export type ScriptedReply =
  | string
  | {
      text?: string;
      reasoning?: string;
      toolCalls?: readonly ScriptedCall[];
      /** The answer of an agent that has an `output` schema. It is sent as JSON, in place of `text`. */
      output?: unknown;
      usage?: { inputTokens: number; outputTokens: number };
    };

export function resultOf(reply: ScriptedReply): LanguageModelV3GenerateResult {
  const { text, reasoning, toolCalls = [], output, usage } = typeof reply === 'string' ? { text: reply } : reply;
  const answer = output === undefined ? text : JSON.stringify(output);
  return {
    content: [
      ...(reasoning ? [{ type: 'reasoning', text: reasoning } as const] : []),
      ...(answer ? [{ type: 'text', text: answer } as const] : []),
      ...toolCalls.map(callOf),
    ],
    finishReason: { unified: toolCalls.length > 0 ? 'tool-calls' : 'stop', raw: undefined },
    usage: {
      inputTokens: { total: usage?.inputTokens, noCache: undefined, cacheRead: undefined, cacheWrite: undefined },
      outputTokens: { total: usage?.outputTokens, text: undefined, reasoning: undefined },
    },
    warnings: [],
  };
}

const callOf = ({ name, input, id }: ScriptedCall): LanguageModelV3ToolCall => ({
  type: 'tool-call',
  // Counting messages would repeat an id once a memory window hides the early ones.
  toolCallId: id ?? `call_${randomBytes(8).toString('hex')}`,
  toolName: name.replaceAll('.', '_'),
  input: typeof input === 'string' ? input : JSON.stringify(input ?? {}),
});
