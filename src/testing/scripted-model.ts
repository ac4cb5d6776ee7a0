import { setTimeout as sleep } from 'node:timers/promises';
import type {
  LanguageModelV3,
  LanguageModelV3CallOptions,
  LanguageModelV3GenerateResult,
  LanguageModelV3StreamPart,
} from '@ai-sdk/provider';
import { resultOf, type ScriptedReply } from './scripted-reply.ts';
import { requestOf, type ScriptedRequest } from './scripted-request.ts';

type Script = readonly ScriptedReply[] | ((request: ScriptedRequest) => ScriptedReply | Promise<ScriptedReply>);

export type ScriptedModel = LanguageModelV3 & {
  /** The last 100 requests, oldest first. */
  readonly requests: readonly ScriptedRequest[];
};

const MAX_KEPT_REQUESTS = 100;

/**
 * A model that says what it is told to, for testing agents with no provider.
 *
 * An array is indexed by the number of assistant messages in the request, so every conversation starts at the first
 * reply and keeps its place across a restart. With `chunkDelayMs`, text is streamed word by word.
 *
 * @example
 * scriptedModel([{ toolCalls: [{ name: 'orders.lookup', input: { id: 'A1' } }] }, 'It has shipped.']);
 * scriptedModel(({ userText }) => `You said: ${userText}`);
 */
export function scriptedModel(script: Script, options: { chunkDelayMs?: number } = {}): ScriptedModel {
  const requests: ScriptedRequest[] = [];

  async function doGenerate(call: LanguageModelV3CallOptions): Promise<LanguageModelV3GenerateResult> {
    const request = requestOf(call);
    if (requests.push(request) > MAX_KEPT_REQUESTS) requests.shift();
    return resultOf(typeof script === 'function' ? await ask(script, request) : nextReply(script, call));
  }

  return {
    specificationVersion: 'v3',
    provider: 'refold',
    modelId: 'scripted',
    supportedUrls: { '*/*': [/^https?:/] },
    requests,
    doGenerate,
    async doStream(call) {
      const parts = streamOf(await doGenerate(call), options.chunkDelayMs, call.abortSignal);
      return { stream: ReadableStream.from(parts) };
    },
  };
}

function nextReply(replies: readonly ScriptedReply[], { prompt }: LanguageModelV3CallOptions): ScriptedReply {
  const given = prompt.filter(({ role }) => role === 'assistant').length;
  const reply = replies[given];
  if (reply !== undefined) return reply;
  throw new Error(`The script ran out: reply ${given + 1} was asked for, and it has ${replies.length}. Add a reply.`);
}

async function ask(script: Exclude<Script, readonly unknown[]>, request: ScriptedRequest): Promise<ScriptedReply> {
  let reply: ScriptedReply | undefined;
  try {
    reply = await script(request);
  } catch (cause) {
    // Wrapped, so that no error of the script's passes for a provider's and is retried.
    throw new Error(`The script threw: ${cause instanceof Error ? cause.message : String(cause)}`, { cause });
  }
  if (reply === undefined || reply === null)
    throw new Error('The script returned nothing. Return a string or a reply.');
  return reply;
}

async function* streamOf(
  { content, finishReason, usage }: LanguageModelV3GenerateResult,
  chunkDelayMs: number | undefined,
  signal: AbortSignal | undefined,
): AsyncGenerator<LanguageModelV3StreamPart> {
  yield { type: 'stream-start', warnings: [] };
  for (const part of content) {
    if (part.type !== 'text' && part.type !== 'reasoning') {
      yield part;
      continue;
    }
    const { type: id, text } = part;
    yield { type: `${id}-start`, id };
    for (const delta of chunkDelayMs === undefined ? [text] : text.split(/(?<=\s)(?=\S)/)) {
      if (chunkDelayMs) await sleep(chunkDelayMs, undefined, { signal });
      yield { type: `${id}-delta`, id, delta };
    }
    yield { type: `${id}-end`, id };
  }
  yield { type: 'finish', finishReason, usage };
}
