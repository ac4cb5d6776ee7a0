import { z } from 'zod';
import { MessageId } from '../../aggregates/identifiers.ts';
import type { Json } from '../../aggregates/json.ts';
import { ok } from '../../aggregates/refusal.ts';
import { RUN_STATUSES, shownStatus } from '../../aggregates/run/state.ts';
import { Topic } from '../../aggregates/trigger/trigger.ts';
import { publishEvent } from '../../commands/triggers/publish.ts';
import type { Route } from '../http/route.ts';
import { jsonRoute } from './json-route.ts';

const EventReceipt = z
  .object({
    event_id: z.string().describe('The Idempotency-Key, or a new id.'),
    runs: z
      .array(z.object({ run_id: z.string(), agent_code: z.string(), status: z.enum(RUN_STATUSES) }))
      .describe('One for each flow that subscribes to the topic.'),
  })
  .meta({ id: 'EventReceipt' });

export const EVENT_ROUTE: Route = jsonRoute({
  method: 'post',
  path: '/api/events/:topic',
  summary: 'Publish an event, which starts a run of each flow that subscribes to its topic.',
  permission: 'event:publish',
  response: EventReceipt,
  status: 202,
  outcomes: {
    200: 'No new run: a repeat, or no flow subscribes.',
    202: 'The runs are recorded, and will be carried out.',
  },
  params: z.object({ topic: Topic }),
  headers: z.object({
    'idempotency-key': MessageId.optional().describe(
      "The event's id. The same payload again gives the first runs, and any other is refused.",
    ),
  }),
  body: z.custom<Json>().describe("The payload, which is each run's input."),
  async handle({ caller, params: { topic }, headers, body, traceId, traceparent }, { context }) {
    const request = { publisher: caller, topic, payload: body, id: headers['idempotency-key'], traceId, traceparent };
    const published = await publishEvent(context, request);
    if (!published.ok) return published;
    const { eventId, runs } = published.value;
    const data: z.infer<typeof EventReceipt> = {
      event_id: eventId,
      runs: runs.map(({ run }) => ({ run_id: run.id, agent_code: run.origin.agentCode, status: shownStatus(run) })),
    };
    return ok({ data, status: runs.some(({ created }) => created) ? 202 : 200 });
  },
});
