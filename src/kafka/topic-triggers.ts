import { type Principal, RESERVED_ID_PREFIX } from '../../aggregates/principal.ts';
import type { RefusalCode, Result } from '../../aggregates/refusal.ts';
import { traceContextFor } from '../../aggregates/trace-context.ts';
import { principalOf } from '../../aggregates/trigger/trigger.ts';
import type { Context } from '../../commands/context.ts';
import { publishEvent } from '../../commands/triggers/publish.ts';
import type { Logger } from '../../projections/ports.ts';
import { type Delivery, TopicReader } from '../adapters/kafka/consumer.ts';
import { TopicWriter } from '../adapters/kafka/producer.ts';
import type { HideSecrets } from '../secrets.ts';
import type { KafkaSettings } from '../settings/kafka.ts';
import type { Queue } from '../worker/worker.ts';
import { deadLetterOf } from './dead-letter.ts';
import { eventIdOf, payloadOf } from './message-event.ts';

export type TriggerSurroundings = { context: Context; logger: Logger; hideSecrets: HideSecrets };

/** The brokers decide who may write to a topic. Nothing in a message can name a user or a tenant. */
const PUBLISHER: Principal = { id: `${RESERVED_ID_PREFIX}kafka`, roles: [], scopes: ['event:publish'], attributes: {} };

/** The refusals that are the message's own fault. Any other may pass, and so is waited out. */
const POISON: readonly RefusalCode[] = ['VALIDATION_FAILED', 'IDEMPOTENCY_KEY_REUSED'];

async function record(context: Context, flow: string, delivery: Delivery): Promise<Result<unknown>> {
  const id = eventIdOf(delivery);
  if (!id.ok) return id;
  const payload = payloadOf(delivery, context.limits);
  if (!payload.ok) return payload;
  const { topic, message } = delivery;
  const trace = traceContextFor({ traceparent: message.headers?.traceparent?.toString() }, context.ids);
  return publishEvent(context, { ...trace, publisher: PUBLISHER, topic, payload: payload.value, id: id.value, flow });
}

/** Each flow reads its topic in a group of its own, so a node that lacks the flow commits nothing for it. */
export function startTopicTriggers(
  settings: KafkaSettings,
  { context, logger, hideSecrets }: TriggerSurroundings,
  queue: Queue,
): { stop(timeoutMs: number): Promise<void> } {
  const deadLetters = new TopicWriter(settings, { topic: settings.deadLetterTopic });

  const handle = async (flow: string, delivery: Delivery): Promise<void> => {
    const recorded = await record(context, flow, delivery);
    if (recorded.ok) return;
    const { code, message } = recorded.refusal;
    if (!POISON.includes(code)) throw new Error(message);
    const { topic, partition } = delivery;
    // A flow that reads the dead letters would be given its own for ever.
    if (topic !== settings.deadLetterTopic) {
      await deadLetters.write([deadLetterOf(delivery, flow, { code, message: hideSecrets(message) })]);
    }
    logger.warn(
      { agentCode: flow, topic, partition, offset: delivery.message.offset, code },
      'A Kafka message was set aside.',
    );
  };

  const readers = context.catalog.triggers().flatMap((trigger) => {
    if (!('topic' in trigger)) return [];
    const { agentCode: flow, topic } = trigger;
    const groupId = `${settings.triggerGroupPrefix}.${flow}.${topic}`;
    const owner = principalOf(trigger);
    return new TopicReader(settings, logger, {
      topic,
      groupId,
      isFull: () => queue.depthOf(owner) >= context.limits.runsPerWorker,
      handle: (delivery) => handle(flow, delivery),
    });
  });
  return {
    async stop(timeoutMs) {
      await Promise.all(readers.map((reader) => reader.stop(timeoutMs)));
      deadLetters.close();
    },
  };
}
