import type { Message as AguiMessage } from '@ag-ui/core';
import { RunAgentInputSchema } from '@ag-ui/core/schemas';
import { z } from 'zod';
import { ChosenId, WIRE_NAME } from '../../aggregates/identifiers.ts';
import { InputMessage, plainText } from '../../aggregates/input.ts';
import { isJsonObject, type Json } from '../../aggregates/json.ts';
import { invalid, ok, problemsOf, type Result } from '../../aggregates/refusal.ts';
import type { Exchange } from '../../commands/converse/exchange.ts';
import { answerOf, ResumeEntry } from '../../commands/resume-run.ts';
import { isSubAgents } from './child-events.ts';
import { withoutUnusableParts } from './unusable-parts.ts';

const MAX_FRONTEND_TOOLS = 128;
const MAX_ANSWERS = 1024;

/** Clients in other languages write an absent field as null or as empty text. */
const optionalId = z.preprocess((id) => (id === '' || id === null ? undefined : id), ChosenId.optional());

const FrontendTool = z.object({
  name: z.string().regex(WIRE_NAME, 'must be 1 to 64 letters, digits, "_" or "-"'),
  description: z.string().default(''),
  parameters: z.record(z.string(), z.custom<Json>()).nullish(),
});

/** The protocol's input, with refold's bounds. Ids may be left out, and so may the messages of a resume. */
export const AguiInput = z.object({
  threadId: optionalId,
  runId: optionalId,
  parentRunId: optionalId,
  messages: RunAgentInputSchema.shape.messages.nullish(),
  tools: z.array(FrontendTool).max(MAX_FRONTEND_TOOLS).nullish(),
  context: z.array(z.object({ description: z.string(), value: z.string() })).nullish(),
  state: z.custom<Json>().optional(),
  forwardedProps: z.custom<Json>().optional(),
  resume: z.array(ResumeEntry).max(MAX_ANSWERS).nullish(),
});

export type Parsed = Omit<Exchange, 'principal' | 'agentCode' | 'traceId' | 'traceparent' | 'runId'> & {
  runId?: string;
  /** Every message that the client holds, in its order. */
  heldIds: string[];
  /** Its system and developer messages. */
  instructions: AguiMessage[];
};

/** The official client sends `{}` when it has nothing to say. */
const unlessEmpty = (value: Json | undefined): Json | undefined =>
  value === null || (isJsonObject(value) && Object.keys(value).length === 0) ? undefined : value;

export function parseInput(body: unknown): Result<Parsed> {
  const parsed = AguiInput.safeParse(withoutUnusableParts(body));
  if (!parsed.success)
    return invalid(...problemsOf(parsed.error).map(({ field, reason }) => ({ field: field || 'body', reason })));
  const { threadId, runId, parentRunId, tools, context, state, forwardedProps, resume } = parsed.data;
  if (!parsed.data.messages && !resume) return invalid({ field: 'messages', reason: 'is required' });
  const sent = parsed.data.messages ?? [];

  const messages: InputMessage[] = [];
  const toolResults = new Map<string, Json>();
  for (const [index, message] of sent.entries()) {
    if (message.role === 'reasoning' || message.role === 'activity' || isSubAgents(message)) continue;
    const checked = InputMessage.safeParse(message);
    if (!checked.success) return invalid(...problemsOf(checked.error, 'messages', index));
    if (message.role !== 'tool') messages.push(checked.data);
    else if (message.error) toolResults.set(message.toolCallId, { error: message.error });
    else toolResults.set(message.toolCallId, { result: plainText(checked.data.content) });
  }

  const offered = tools?.map(({ name, description, parameters }) => ({
    name,
    description,
    inputSchema: { type: 'object', properties: {}, ...parameters },
  }));
  const client = {
    state: unlessEmpty(state),
    tools: offered?.length ? offered : undefined,
    context: context?.length ? context : undefined,
    forwardedProps: unlessEmpty(forwardedProps),
  };
  const answers = resume?.map(answerOf) ?? [];
  return ok({
    threadId,
    runId,
    parentRunId,
    messages,
    toolResults,
    answers,
    client,
    heldIds: sent.map(({ id }) => id),
    instructions: sent.filter(({ role }) => role === 'system' || role === 'developer'),
  });
}
