import type { KafkaSettings } from '../settings/kafka.ts';
import type { Worker } from '../worker/worker.ts';
import { startNoticeRelay } from './notice-relay.ts';
import { startTopicTriggers, type TriggerSurroundings } from './topic-triggers.ts';

/** A member that does not get to say so is missed by its group after KAFKA_SESSION_TIMEOUT_SECONDS. */
const MAX_LEAVING_MS = 2000;

/** Waits for no broker: it connects in the background, for as long as that takes. */
export function startKafka(
  settings: KafkaSettings,
  surroundings: TriggerSurroundings,
  worker: Worker,
): { stop(timeoutMs: number): Promise<void> } {
  const jobs = [
    startTopicTriggers(settings, surroundings, worker.queue),
    startNoticeRelay(settings, surroundings.logger, worker),
  ];
  return {
    stop: async (timeoutMs) =>
      void (await Promise.all(jobs.map((job) => job.stop(Math.min(timeoutMs, MAX_LEAVING_MS))))),
  };
}
