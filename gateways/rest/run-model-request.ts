import { z } from 'zod';
import type { Message } from '../../aggregates/message.ts';
import { isAdmin, type Principal } from '../../aggregates/principal.ts';
import { invalid, ok, type Result, refused } from '../../aggregates/refusal.ts';
import { type Run, type Step, threadReadBy } from '../../aggregates/run/state.ts';
import { stepsInOrder } from '../../aggregates/run/transcript.ts';
import { findStoredAgent } from '../../commands/agents/find.ts';
import type { Context } from '../../commands/context.ts';
import { findRun, runNotFound } from '../../commands/find.ts';
import { type SentRequest, sentRequestOf } from '../../projections/sent-request.ts';
import { jsonRoute } from './json-route.ts';
import { RunParams } from './run-requests.ts';
import { countFromOne } from './run-version.ts';

const MAX_STEPS_NAMED = 20;

const NOT_THE_AUTHOR = refused(
  'AUTH_FORBIDDEN',
  "A model's request holds the agent's instructions, which only an admin or a stored agent's owner may read.",
);

const ModelRequest = z
  .object({
    step_key: z.string(),
    attempt: z.int(),
    provider: z.string().nullable(),
    model: z.string().nullable(),
    digest: z.string().describe('Of the request below.'),
    verified: z
      .boolean()
      .nullable()
      .describe('Whether that is the digest which was recorded with the call. Null if the attempt recorded none.'),
    instructions: z.string().describe("The part of `system` that the agent's author wrote."),
    system: z.string(),
    messages: z
      .array(z.looseObject({ role: z.enum(['user', 'assistant', 'tool']) }))
      .describe("A user's or a tool's has `content`, and the model's own has `parts`."),
    tools: z.array(z.object({ name: z.string(), description: z.string(), input_schema: z.looseObject({}) })),
    output_schema: z.looseObject({}).nullable(),
  })
  .meta({ id: 'ModelRequest' });

const isAuthor = async (context: Context, who: Principal, { origin }: Run): Promise<boolean> =>
  isAdmin(who) || (origin.workflowVersion !== undefined && (await findStoredAgent(context, who, origin.agentCode)).ok);

function modelStepOf(run: Run, stepKey: string | undefined): Result<Step> {
  const started = stepsInOrder(run).filter(
    ({ kind, attempt, inherited }) => kind === 'model' && attempt > 0 && !inherited,
  );
  const step = started.findLast(({ path }) => stepKey === undefined || path === stepKey);
  if (step) return ok(step);
  const named = started.slice(0, MAX_STEPS_NAMED).map(({ path }) => path);
  if (started.length > named.length) named.push(`and ${started.length - named.length} more`);
  const choices = named.join(', ') || 'this run has none';
  return invalid({ field: 'step_key', reason: `must be a step at which this run asked a model: ${choices}` });
}

function shownMessage(message: Message): object {
  const { role } = message;
  if (role === 'user') return { role, content: message.content };
  if (role === 'tool') {
    const { callId, name, content, failed, attachments } = message;
    return { role, call_id: callId, name, content, failed, attachments };
  }
  const parts = message.parts.map(({ providerMetadata, ...part }) => ({
    ...(part.type === 'call'
      ? { type: part.type, call_id: part.callId, name: part.name, arguments: part.arguments }
      : part),
    provider_metadata: providerMetadata,
  }));
  return { role, parts };
}

const shownRequest = ({ request, instructions, digest, recorded }: SentRequest): object => ({
  provider: recorded?.provider ?? null,
  model: recorded?.model ?? null,
  digest,
  verified: recorded ? digest === recorded.requestDigest : null,
  instructions,
  system: request.system,
  messages: request.messages.map(shownMessage),
  tools: request.tools.map(({ name, description, inputSchema }) => ({ name, description, input_schema: inputSchema })),
  output_schema: request.outputSchema ?? null,
});

export const MODEL_REQUEST_ROUTE = jsonRoute({
  method: 'get',
  path: '/api/runs/:id/request',
  summary: 'Read what a model step asked, rebuilt from the log and checked against its digest.',
  permission: 'run:read',
  response: ModelRequest,
  params: RunParams,
  query: z.strictObject({
    step_key: z.string().optional().describe("By default, the run's last model step."),
    attempt: countFromOne.optional().describe('By default, the last.'),
  }),
  async handle({ caller, params, query }, { context, log }) {
    const found = await findRun(context, caller, params.id);
    if (!found.ok) return found;
    const run = found.value;
    if (!(await isAuthor(context, caller, run))) return NOT_THE_AUTHOR;
    const step = modelStepOf(run, query.step_key);
    if (!step.ok) return step;
    const { path, attempt: last } = step.value;
    const { attempt = last } = query;
    if (attempt > last) return invalid({ field: 'attempt', reason: `must be from 1 to ${last}, the step's last` });
    const threadId = threadReadBy(run);
    const thread = threadId === undefined ? undefined : await context.threads.load(threadId);
    const definition = context.definitions.of(run.origin.definitionChecksum);
    const sent = await sentRequestOf({ log, definition, thread }, run, step.value, attempt);
    return sent ? ok({ data: { step_key: path, attempt, ...shownRequest(sent) } }) : runNotFound(params.id);
  },
});
