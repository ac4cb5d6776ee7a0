import type { ITopicConfig } from 'kafkajs';
import { z } from 'zod';
import { ChosenId } from '../../aggregates/identifiers.ts';
import { parseJson } from '../../aggregates/json.ts';
import type { Logger } from '../../projections/ports.ts';
import { type Delivery, TopicReader } from '../adapters/kafka/consumer.ts';
import { TopicWriter } from '../adapters/kafka/producer.ts';
import { Trouble } from '../adapters/kafka/trouble.ts';
import { systemTimers } from '../adapters/system.ts';
import type { KafkaSettings } from '../settings/kafka.ts';
import type { Notice } from '../worker/notices.ts';
import { sleep } from '../worker/waiting.ts';
import type { Worker } from '../worker/worker.ts';

type Kind = Notice['kind'];

const KINDS = ['execute', 'resume'] as const;
const MAX_UNSENT = 1000;
const REST_MS = 10_000;
/** The scan has long since found the run of an older one. */
const MAX_AGE_MS = 30_000;

const Body = z.object({ run_id: ChosenId });

/** A group gives work to no more workers than there are partitions, and an old notice is of no use. */
const noticeTopic = (topic: string): ITopicConfig => ({
  topic,
  numPartitions: 12,
  configEntries: [{ name: 'retention.ms', value: '3600000' }],
});

/** One kind of notice, on its way out. What comes during a write goes in the next, and what cannot go is left to the scan. */
class Outbox {
  private readonly unsent = new Set<string>();
  private isWriting = false;

  constructor(
    readonly writer: TopicWriter,
    private readonly onFailure: (error: unknown) => void,
  ) {}

  add(runId: string): void {
    if (this.unsent.size < MAX_UNSENT) this.unsent.add(runId);
    if (!this.isWriting) void this.flush();
  }

  private async flush(): Promise<void> {
    this.isWriting = true;
    try {
      while (this.unsent.size > 0) {
        const messages = [...this.unsent].map((runId) => ({ key: runId, value: JSON.stringify({ run_id: runId }) }));
        this.unsent.clear();
        await this.writer.write(messages);
      }
    } catch (error) {
      this.unsent.clear();
      this.onFailure(error);
    }
    this.isWriting = false;
  }
}

/** Sends the worker's notices through Kafka while that answers. At other times they go as they do without it. */
export function startNoticeRelay(
  settings: KafkaSettings,
  logger: Logger,
  worker: Worker,
): { stop(timeoutMs: number): Promise<void> } {
  const stopping = new AbortController();
  const trouble = new Trouble(logger, {});
  const obstacles = new Set(KINDS.map((kind) => `reading ${kind}`));
  const relay = ({ runId, kind }: Notice): void => outboxes[kind].add(runId);
  const mark = (obstacle: string, isThere: boolean): void => {
    if (isThere) obstacles.add(obstacle);
    else obstacles.delete(obstacle);
    worker.notices.relay = obstacles.size === 0 ? relay : undefined;
  };

  const outboxOf = (kind: Kind): Outbox =>
    new Outbox(new TopicWriter(settings, noticeTopic(settings.notices[kind].topic)), (error) => {
      if (stopping.signal.aborted) return;
      trouble.report(error, 'Notices cannot be written to Kafka. Workers are woken through the event store meanwhile.');
      mark(`writing ${kind}`, true);
      void sleep(systemTimers, REST_MS, stopping.signal).then(() => mark(`writing ${kind}`, false));
    });
  const outboxes = { execute: outboxOf('execute'), resume: outboxOf('resume') };

  // A notice only makes the worker look at the log, so one that is false or malformed harms nothing.
  const handle = async ({ message: { value, timestamp } }: Delivery): Promise<void> => {
    if (Date.now() - Number(timestamp) > MAX_AGE_MS) return;
    const { data } = Body.safeParse(parseJson(value?.toString() ?? ''));
    if (data) worker.notice(data.run_id);
  };
  const readers = KINDS.map((kind) => {
    const { topic, groupId } = settings.notices[kind];
    const onContact = (isInTouch: boolean): void => mark(`reading ${kind}`, !isInTouch);
    return new TopicReader(settings, logger, { topic, groupId, own: noticeTopic(topic), onContact, handle });
  });

  return {
    async stop(timeoutMs) {
      mark('stopping', true);
      stopping.abort();
      await Promise.all(readers.map((reader) => reader.stop(timeoutMs)));
      for (const kind of KINDS) outboxes[kind].writer.close();
    },
  };
}
