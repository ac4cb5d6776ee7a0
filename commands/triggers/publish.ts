import { z } from 'zod';
import { MessageId } from '../../aggregates/identifiers.ts';
import { type Json, nestsDeeperThan } from '../../aggregates/json.ts';
import type { Principal } from '../../aggregates/principal.ts';
import { checked, nestedTooDeep, ok, type Refused, type Result, refused } from '../../aggregates/refusal.ts';
import { type TraceContext, traceContextFor } from '../../aggregates/trace-context.ts';
import { eventRunId, principalOf, Topic } from '../../aggregates/trigger/trigger.ts';
import { hasPermission } from '../../aggregates/user/permissions.ts';
import type { Context } from '../context.ts';
import type { Started } from '../start/record.ts';
import { planTriggeredRun } from './triggered-run.ts';

export type PublishRequest = Partial<TraceContext> & {
  publisher: Principal;
  topic: string;
  payload: Json;
  /** Makes it safe to send again. It is unique within the topic and the publisher's tenant. */
  id?: string;
  /** The one subscriber to start, for a source that delivers to each by itself. */
  flow?: string;
};

/** One run for each subscribed flow, by the flow's name. */
type Published = { eventId: string; runs: Started[] };

const Names = z.object({ topic: Topic, id: MessageId.optional() });

const NOT_A_PUBLISHER = refused(
  'AUTH_FORBIDDEN',
  'This needs the permission event:publish, which you lack. Ask an admin for the scope of that name.',
);

const ID_REUSED = refused(
  'IDEMPOTENCY_KEY_REUSED',
  'This event id was used for another payload on this topic. Send the first payload again, or choose a new id.',
);

const inTermsOfEvents = (result: Refused): Refused =>
  result.refusal.code === 'RUN_ALREADY_EXISTS' ? ID_REUSED : result;

/** Resolves once every subscriber's run is durable. What a crash leaves undone, the same event sent again does. */
export async function publishEvent(context: Context, request: PublishRequest): Promise<Result<Published>> {
  const { catalog, limits, ids } = context;
  const { publisher, topic, payload, id: eventId = ids.uuid() } = request;
  const trace = traceContextFor(request, ids);
  if (!hasPermission(publisher, 'event:publish')) return NOT_A_PUBLISHER;
  const names = checked(Names, request);
  if (!names.ok) return names;
  if (nestsDeeperThan(payload, limits.jsonDepth)) return nestedTooDeep('payload', limits.jsonDepth);

  const publication = { topic, eventId, publishedBy: publisher.id };
  const starts: (() => Promise<Result<Started>>)[] = [];
  for (const trigger of catalog.triggers()) {
    if (!('topic' in trigger) || trigger.topic !== topic) continue;
    if (request.flow !== undefined && request.flow !== trigger.agentCode) continue;
    const start = await planTriggeredRun(context, {
      runId: eventRunId(trigger.agentCode, publication, publisher.tenant),
      agentCode: trigger.agentCode,
      principal: principalOf(trigger, publisher.tenant),
      input: payload,
      triggerType: 'event',
      publication,
      ...trace,
    });
    if (!start.ok) return inTermsOfEvents(start);
    starts.push(start.value);
  }

  // In turn, so that the first subscriber's append settles a race between two payloads for all of them.
  const runs: Started[] = [];
  for (const start of starts) {
    const started = await start();
    if (!started.ok) return inTermsOfEvents(started);
    runs.push(started.value);
  }
  return ok({ eventId, runs });
}
