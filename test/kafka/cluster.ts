import { execFileSync } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import kafkajs from 'kafkajs';
import { onTestFinished, vi } from 'vitest';
import { hasKcat, startMockBroker } from '../harness/kafka-broker.ts';

export const REAL_BROKERS = process.env.TEST_KAFKA_BROKERS;
export const lacksKcat = !process.env.TEST_REQUIRE_SERVERS && !hasKcat();

/** The stand-in waits almost a whole session at each rebalance. Kafka itself takes none under six seconds. */
const sessionSecondsAt = (brokers) => (brokers === REAL_BROKERS ? 6 : 3);

export const openBroker = async () =>
  REAL_BROKERS ? { address: REAL_BROKERS, remove: async () => {} } : startMockBroker();

/** Topics of the test's own, with four partitions each, and the settings of a node that uses them. */
export async function topicsAt(address) {
  const prefix = `test-${randomBytes(4).toString('hex')}`;
  const [topic, dead, execute, resume] = ['tickets', 'dead', 'execute', 'resume'].map((name) => `${prefix}.${name}`);
  const kafka = new kafkajs.Kafka({ brokers: address.split(','), logLevel: kafkajs.logLevel.NOTHING });
  const [admin, producer] = [
    kafka.admin(),
    kafka.producer({ createPartitioner: kafkajs.Partitioners.DefaultPartitioner }),
  ];
  await Promise.all([admin.connect(), producer.connect()]);
  onTestFinished(() => Promise.all([admin.disconnect(), producer.disconnect()]));
  // The stand-in makes a topic when it is first named.
  if (address === REAL_BROKERS) {
    await admin.createTopics({ topics: [topic, dead, execute, resume].map((topic) => ({ topic, numPartitions: 4 })) });
  }
  const env = {
    KAFKA_BOOTSTRAP_SERVERS: address,
    KAFKA_SESSION_TIMEOUT_SECONDS: String(sessionSecondsAt(address)),
    KAFKA_TRIGGER_GROUP_PREFIX: prefix,
    KAFKA_DEAD_LETTER_TOPIC: dead,
    KAFKA_RUN_TOPIC: execute,
    KAFKA_RUN_GROUP_ID: execute,
    KAFKA_RUN_RESUME_TOPIC: resume,
    KAFKA_RUN_RESUME_GROUP_ID: resume,
  };
  return {
    topic,
    dead,
    execute,
    resume,
    env,
    /** To partition 0, unless a message names another. */
    send: (messages, to = topic, compression = undefined) =>
      producer.send({ topic: to, compression, messages: messages.map((message) => ({ partition: 0, ...message })) }),
    /** How far the flow's group has committed partition 0. */
    async committed(flow) {
      const [{ partitions }] = await admin.fetchOffsets({ groupId: `${prefix}.${flow}.${topic}`, topics: [topic] });
      return Math.max(0, Number(partitions.find(({ partition }) => partition === 0).offset));
    },
    /** By another client than refold's, and with no group to wait for. */
    read(from) {
      const flags = ['-C', '-b', address, '-t', from, '-e', '-q', '-J', '-X', 'fetch.wait.max.ms=10'];
      const lines = execFileSync('kcat', flags, { encoding: 'utf8' }).split('\n').filter(Boolean);
      return lines.map((line) => {
        const { key, payload, headers = [] } = JSON.parse(line);
        const pairs = headers.flatMap((name, index) => (index % 2 ? [] : [[name, headers[index + 1]]]));
        return { key, value: payload, headers: Object.fromEntries(pairs) };
      });
    },
  };
}

/** The lines that the nodes of this process log, for the length of the test. */
export function logLines() {
  const lines = [];
  const spy = vi.spyOn(process.stderr, 'write').mockImplementation((line) => {
    if (String(line).startsWith('{')) lines.push(JSON.parse(line));
    return true;
  });
  onTestFinished(() => spy.mockRestore());
  return (text) => lines.filter(({ msg }) => msg.includes(text));
}
