import type { Response } from 'express';
import { z } from 'zod';
import { asText, type Json } from '../../aggregates/json.ts';
import { checked, ok, type Result, refused } from '../../aggregates/refusal.ts';
import { cancelRun } from '../../commands/cancel-run.ts';
import { startBuiltInRun } from '../../commands/start-run.ts';
import { CHAT_AGENT } from '../../projections/model-request.ts';
import { type FeedItem, runFeed } from '../../projections/run-feed.ts';
import { callerOf } from '../http/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';
import { failureOf, RUN_HEADER, refuse, successOf, traceContextOf, traceOf } from '../http/envelope.ts';
import { refusalFor } from '../http/failures.ts';
import type { Route } from '../http/route.ts';
import { SseResponse } from '../http/sse.ts';
import { Failure, successSchema } from './envelope-schemas.ts';
import { ModelChoiceFields } from './run-requests.ts';

const ChatMessage = z.object({ role: z.enum(['system', 'user', 'assistant', 'tool']), content: z.string() });
type ChatMessage = z.infer<typeof ChatMessage>;

function endsWithQuestion(messages: ChatMessage[]): boolean {
  const last = messages.findLast(({ role }) => role !== 'system');
  return last !== undefined && last.role !== 'assistant';
}

const ChatBody = z.object({
  messages: z.array(ChatMessage).refine(endsWithQuestion, 'must end with a user message to answer'),
  ...ModelChoiceFields,
});

const ChatFrame = z
  .union([
    successSchema(z.object({ content: z.string() })).describe('event: chunk'),
    successSchema(z.object({ done: z.literal(true) })).describe('event: done'),
    Failure,
  ])
  .describe('Any number of `chunk` events, and then one `done` or `error`.');

/** There is no call for a tool message to answer, so the model gets its text as the user's. */
const inputOf = (messages: ChatMessage[]): Json => ({
  system: messages.flatMap(({ role, content }) => (role === 'system' ? [content] : [])).join('\n\n'),
  messages: messages.flatMap(({ role, content }) =>
    role === 'system' ? [] : [{ role: role === 'tool' ? 'user' : role, content }],
  ),
});

const frame = (event: 'chunk' | 'done' | 'error', envelope: object): string =>
  `event: ${event}\ndata: ${JSON.stringify(envelope)}\n\n`;

const interrupted = (why: string): Result<never> => refused('STREAM_INTERRUPTED', why);

/** Sends the answer's text once. What a client has been sent cannot be taken back, so a second attempt ends it. */
async function relay(feed: AsyncIterable<FeedItem>, send: (text: string) => Promise<void>): Promise<Result<void>> {
  let sent = '';
  for await (const item of feed) {
    if (item.type === 'live' && item.chunk.kind === 'text' && item.chunk.text !== '') {
      sent += item.chunk.text;
      await send(item.chunk.text);
    } else if (item.type === 'event' && item.event.type === 'AttemptEnded' && sent !== '') {
      return interrupted('The answer broke off. Drop what you have of it, and send the request again.');
    } else if (item.type === 'rest') {
      const { status, output, error } = item.run.outcome ?? {};
      if (status !== 'success') return interrupted(error?.message ?? 'The run did not finish.');
      const whole = asText(output ?? '');
      if (!whole.startsWith(sent)) return interrupted('The recorded answer differs from what was sent. Read the run.');
      if (whole !== sent) await send(whole.slice(sent.length));
      return ok(undefined);
    }
  }
  return refused('SERVICE_UNAVAILABLE', 'The server is stopping. Send the request again.');
}

async function streamAnswer(dependencies: Dependencies, res: Response, runId: string): Promise<void> {
  const { context, log, live, logger, keepAliveMs, closing } = dependencies;
  const fields = { runId, traceId: traceOf(res) };
  const stream = new SseResponse(res.set(RUN_HEADER, runId), context.timers, keepAliveMs, closing);
  res.flushHeaders();
  const sources = { log, live, watcher: context.signals, liveBufferBytes: context.limits.liveBufferBytes };
  const feed = runFeed(sources, runId, 0, stream.signal, () => stream.drop());
  const ending = await relay(feed, (content) => stream.write(frame('chunk', successOf(res, { content })))).catch(
    (err: unknown): Result<never> => {
      logger.error({ err, ...fields }, 'A chat stream failed.');
      return { ok: false, refusal: refusalFor(err) };
    },
  );
  if (ending.ok) return stream.finish(frame('done', successOf(res, { done: true })));
  stream.finish(frame('error', failureOf(res, ending.refusal)));
  // Nobody will read the rest, so nobody should pay for it.
  await cancelRun(context, callerOf(res), runId).catch((err: unknown) =>
    logger.warn({ err, ...fields }, 'Cannot cancel a chat whose stream has ended.'),
  );
}

export const CHAT_ROUTE: Route = {
  method: 'post',
  path: '/api/chat',
  summary: "Stream a model's answer to a conversation, with no agent, tools or thread.",
  permission: 'chat:use',
  form: 'stream',
  response: ChatFrame,
  body: ChatBody,
  handler: (dependencies) => async (req, res) => {
    const body = checked(ChatBody, req.body);
    if (!body.ok) return refuse(res, body.refusal);
    const { messages, ...choice } = body.value;
    const request = { ...choice, agentCode: CHAT_AGENT, input: inputOf(messages), ...traceContextOf(res) };
    const started = await startBuiltInRun(dependencies.context, { ...request, principal: callerOf(res) });
    return started.ok ? streamAnswer(dependencies, res, started.value.run.id) : refuse(res, started.refusal);
  },
};
