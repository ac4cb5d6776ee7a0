import type { LanguageModelV2StreamPart, LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { ModelRequest } from '../../aggregates/model-request.ts';
import { sendWithAcceptedAttachments } from './attachment-fallback.ts';
import { callOptionsOf } from './call-options.ts';
import type { ModelCallOptions, ModelResult } from './contract.ts';
import { abortFailure, cutShortFailure, requestFailure, streamFailure } from './failure.ts';
import { finishReasonOf, usageOf } from './finish.ts';
import type { LanguageModel } from './language-model.ts';
import { Reply, type StreamPart } from './reply.ts';

export { isLanguageModel, type LanguageModel } from './language-model.ts';

type Reader = ReadableStreamDefaultReader<StreamPart>;

/** What the two versions of the specification have in common. Every option that refold sets means the same in both. */
type Streaming = {
  doStream(options: object): PromiseLike<{
    stream: ReadableStream<LanguageModelV3StreamPart> | ReadableStream<LanguageModelV2StreamPart>;
  }>;
};

/** Makes one streamed attempt. It never throws, and leaves retries to the Run. */
export async function callModel(
  model: LanguageModel,
  request: ModelRequest,
  options: ModelCallOptions,
): Promise<ModelResult> {
  const { signal } = options;
  if (signal.aborted) return abortFailure(model, signal.reason);

  const connection = new AbortController();
  const result = await new Promise<ModelResult>((resolve) => {
    // The model is not waited for, because it may ignore the signal.
    const abort = (): void => {
      resolve(abortFailure(model, signal.reason));
      connection.abort(signal.reason);
    };
    signal.addEventListener('abort', abort, { once: true });
    attempt(model, request, { ...options, signal: connection.signal })
      .catch((error: unknown) => requestFailure(model, error))
      .then((outcome) => {
        signal.removeEventListener('abort', abort);
        resolve(outcome);
      });
  });
  // A provider that has reported an error may still hold its socket open.
  if (!result.ok) connection.abort();
  return result;
}

// `streamText` is avoided: it validates the whole history on every turn, and downloads attachments from this server.
async function attempt(model: LanguageModel, request: ModelRequest, options: ModelCallOptions): Promise<ModelResult> {
  const { signal } = options;
  const streaming: Streaming = model;
  const { stream } = await sendWithAcceptedAttachments(model, request.messages, (withheld) => {
    signal.throwIfAborted();
    return streaming.doStream({ ...callOptionsOf(request, withheld), abortSignal: signal });
  });

  const reader: Reader = stream.getReader();
  // Cancelling a broken stream rejects with the error that has already been reported.
  const release = (): void => void reader.cancel().catch(() => {});
  signal.addEventListener('abort', release, { once: true });
  try {
    signal.throwIfAborted();
    return await readReply(model, reader, options);
  } catch (error) {
    return streamFailure(model, error);
  } finally {
    release();
  }
}

async function readReply(model: LanguageModel, reader: Reader, options: ModelCallOptions): Promise<ModelResult> {
  const reply = new Reply(options);
  for (;;) {
    const { done, value: part } = await reader.read();
    options.signal.throwIfAborted();
    if (done) return cutShortFailure(model);
    if (part.type === 'error') return streamFailure(model, part.error);
    if (part.type === 'finish') {
      const usage = usageOf(part);
      const finishReason = finishReasonOf(part);
      if (finishReason === undefined) return { ...cutShortFailure(model), usage };
      return { ok: true, parts: reply.finish(finishReason), finishReason, usage };
    }
    reply.add(part);
  }
}
