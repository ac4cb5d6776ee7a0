import type {
  LanguageModelV3CallOptions,
  LanguageModelV3Message,
  LanguageModelV3ToolResultPart,
} from '@ai-sdk/provider';
import { type Json, parseJson } from '../../aggregates/json.ts';

export type ScriptedMessage = {
  role: 'user' | 'assistant' | 'tool';
  text: string;
  toolCalls?: { id: string; name: string; input: unknown }[];
  toolName?: string;
  failed?: boolean;
};

/** `value` is the parsed JSON, or else the text. */
export type ScriptedToolResult = { name: string; text: string; value: Json; failed: boolean };

/** What the model was asked. Tools have the names that a model sees: `orders_refund`. */
export type ScriptedRequest = {
  readonly system: string;
  readonly messages: ScriptedMessage[];
  /** The text of the last user message. */
  readonly userText: string;
  /** The results since the last assistant message. */
  readonly toolResults: ScriptedToolResult[];
  readonly tools: string[];
  readonly signal: AbortSignal;
};

/** The fields are getters, so that a script pays for a long history only if it reads it. */
export function requestOf({ prompt: whole, tools = [], abortSignal }: LanguageModelV3CallOptions): ScriptedRequest {
  let messages: ScriptedMessage[] | undefined;
  // The files of a tool's result travel as a user's message, but are not the user speaking.
  const prompt = whole.filter(({ providerOptions }) => !providerOptions?.refold?.ofTools);
  return {
    get system() {
      return prompt.flatMap((message) => (message.role === 'system' ? message.content : [])).join('\n');
    },
    get messages() {
      messages ??= prompt.flatMap(messagesOf);
      return messages;
    },
    get userText() {
      const message = prompt.findLast(({ role }) => role === 'user');
      return message ? textOf(message) : '';
    },
    get toolResults() {
      return prompt.slice(prompt.findLastIndex(({ role }) => role !== 'tool') + 1).flatMap(resultsOf);
    },
    get tools() {
      return tools.map(({ name }) => name);
    },
    signal: abortSignal ?? new AbortController().signal,
  };
}

function messagesOf(message: LanguageModelV3Message): ScriptedMessage[] {
  switch (message.role) {
    case 'system':
      return [];
    case 'user':
      return [{ role: 'user', text: textOf(message) }];
    case 'assistant': {
      const toolCalls = message.content
        .filter((part) => part.type === 'tool-call')
        .map(({ toolCallId, toolName, input }) => ({ id: toolCallId, name: toolName, input }));
      return [{ role: 'assistant', text: textOf(message), ...(toolCalls.length > 0 && { toolCalls }) }];
    }
    case 'tool':
      return resultsOf(message).map(({ name, text, failed }) => ({ role: 'tool', text, toolName: name, failed }));
  }
}

const textOf = ({ content }: LanguageModelV3Message): string =>
  typeof content === 'string' ? content : content.flatMap((part) => (part.type === 'text' ? part.text : [])).join('\n');

const resultsOf = (message: LanguageModelV3Message): ScriptedToolResult[] =>
  message.role === 'tool' ? message.content.filter((part) => part.type === 'tool-result').map(resultOf) : [];

function resultOf({ toolName, output }: LanguageModelV3ToolResultPart): ScriptedToolResult {
  const content = output.type === 'execution-denied' ? (output.reason ?? '') : output.value;
  const text = typeof content === 'string' ? content : JSON.stringify(content);
  const parsed = parseJson(text);
  const failed = output.type === 'execution-denied' || output.type.startsWith('error-');
  return { name: toolName, text, value: parsed === undefined ? text : parsed, failed };
}
