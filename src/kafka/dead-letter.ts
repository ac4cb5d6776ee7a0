import type { Message } from 'kafkajs';
import type { Refusal } from '../../aggregates/refusal.ts';
import type { Delivery } from '../adapters/kafka/consumer.ts';
import { eventIdOf, ID_HEADER } from './message-event.ts';

/** With the headers added, this fits the megabyte that a broker takes by default. A letter that did not would hold its partition for good. */
const MAX_COPIED_BYTES = 900_000;
const MAX_REASON_LENGTH = 2000;
/** The most that Kafka's format adds to a header or a value. */
const FRAMING_BYTES = 10;

/** The message as it came, with headers that say where it was and why the flow did not take it. */
export function deadLetterOf(delivery: Delivery, flow: string, { code, message: reason }: Refusal): Message {
  const { topic, partition, message } = delivery;
  const { key, value, headers = {} } = message;
  const pairs = Object.entries(headers).flatMap(([name, values]) => [values].flat().flatMap((each) => [name, each]));
  const bytes = [key, value, ...pairs].reduce((sum, part) => sum + Buffer.byteLength(part ?? '') + FRAMING_BYTES, 0);
  const fits = bytes <= MAX_COPIED_BYTES;
  const id = eventIdOf(delivery);
  return {
    key: fits ? key : null,
    value: fits ? value : null,
    headers: {
      ...(fits ? headers : { 'refold-omitted-bytes': String(value?.length ?? 0) }),
      // So that putting the letter back on its topic starts no second run of the flows that took it.
      ...(id.ok && { [ID_HEADER]: id.value }),
      'refold-flow': flow,
      'refold-topic': topic,
      'refold-partition': String(partition),
      'refold-offset': message.offset,
      'refold-code': code,
      'refold-reason': reason.slice(0, MAX_REASON_LENGTH),
    },
  };
}
