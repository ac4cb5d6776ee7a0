import kafkajs, { type ITopicConfig, type Message, type Producer } from 'kafkajs';
import type { KafkaSettings } from '../../settings/kafka.ts';
import { QUICK_RETRIES, Session } from './session.ts';

type Line = { session: Session; producer: Promise<Producer> };

/** Writes to one topic of refold's own. It connects when first used, and again after a failure. */
export class TopicWriter {
  private line?: Line;
  private isClosed = false;

  constructor(
    private readonly settings: KafkaSettings,
    private readonly topic: ITopicConfig,
  ) {}

  /** Resolves once every replica that is in sync has the messages. After a failure they may be there all the same. */
  async write(messages: Message[]): Promise<void> {
    if (this.isClosed) throw new Error('refold is stopping.');
    this.line ??= this.open();
    const { line } = this;
    try {
      await (await line.producer).send({ topic: this.topic.topic, messages, acks: -1 });
    } catch (error) {
      line.session.cut();
      if (this.line === line) this.line = undefined;
      throw error;
    }
  }

  close(): void {
    this.isClosed = true;
    this.line?.session.cut();
  }

  private open(): Line {
    const session = new Session(this.settings);
    const connect = async (): Promise<Producer> => {
      await session.offer(this.topic);
      const createPartitioner = kafkajs.Partitioners.DefaultPartitioner;
      const producer = session.kafka.producer({ createPartitioner, retry: QUICK_RETRIES });
      producer.on(producer.events.REQUEST_TIMEOUT, session.giveUp);
      await producer.connect();
      return producer;
    };
    return { session, producer: connect() };
  }
}
