import { z } from 'zod';
import type { JsonObject } from './json.ts';

export const ContentPart = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  z.object({
    type: z.enum(['image', 'audio', 'video', 'document']),
    source: z.discriminatedUnion('type', [
      z.object({ type: z.literal('data'), value: z.base64(), mimeType: z.string().max(255) }),
      z.object({
        type: z.literal('url'),
        value: z.url({ protocol: /^(https?|data)$/ }),
        mimeType: z.string().max(255).optional(),
      }),
    ]),
  }),
]);
export type ContentPart = z.infer<typeof ContentPart>;

export type Attachment = Exclude<ContentPart, { type: 'text' }>;

/** What a provider wants back with a part, such as the signature of its reasoning. Keyed by provider. */
export type ProviderMetadata = Record<string, JsonObject>;

export type TextPart = { type: 'text' | 'reasoning'; text: string; providerMetadata?: ProviderMetadata };

export type CallPart = {
  type: 'call';
  callId: string;
  /** As the model wrote it: the wire name, if the tool exists. */
  name: string;
  /** As the model wrote them, which may not be JSON. */
  arguments: string;
  providerMetadata?: ProviderMetadata;
};

export type AssistantPart = TextPart | CallPart;

export type UserMessage = { id: string; role: 'user'; content: string | ContentPart[] };

export type AssistantMessage = {
  id: string;
  role: 'assistant';
  parts: AssistantPart[];
  /** True when a client supplied it as earlier history, and no model of this runtime wrote it. */
  imported?: true;
  /** True when it tells how a deferred call ended. No model wrote it. */
  isOutcome?: true;
};

export type ToolMessage = {
  id: string;
  role: 'tool';
  callId: string;
  name: string;
  content: string;
  failed: boolean;
  /** The images and other files of an MCP tool's result. */
  attachments?: Attachment[];
};

export type Message = UserMessage | AssistantMessage | ToolMessage;

export const textOf = (parts: readonly AssistantPart[], type: TextPart['type'] = 'text'): string =>
  parts.map((part) => (part.type === type ? part.text : '')).join('');

export const callsOf = (parts: readonly AssistantPart[]): CallPart[] => parts.filter((part) => part.type === 'call');

/** Token counts of one model call. A count that the provider did not report is absent, never zero. */
export type Usage = {
  inputTokens?: number;
  outputTokens?: number;
  /** Included in `outputTokens`. */
  reasoningTokens?: number;
  /** Included in `inputTokens`, as is `cacheWriteTokens`. */
  cacheReadTokens?: number;
  cacheWriteTokens?: number;
};

export function addUsage(total: Usage, more: Usage): Usage {
  const sum = { ...total };
  for (const key of Object.keys(more) as (keyof Usage)[]) {
    const count = more[key];
    if (count !== undefined) sum[key] = (sum[key] ?? 0) + count;
  }
  return sum;
}
