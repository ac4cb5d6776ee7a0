import { readFileSync } from 'node:fs';
import { z } from 'zod';
import { Topic } from '../../aggregates/trigger/trigger.ts';
import { SetupError } from '../setup-error.ts';
import { list, milliseconds, oneOf, type Read, yesOrNo } from './values.ts';

const MECHANISMS = ['plain', 'scram-sha-256', 'scram-sha-512'] as const;

type Tls = { ca?: string; cert?: string; key?: string };
type Sasl = { mechanism: (typeof MECHANISMS)[number]; username: string; password: string };

export type KafkaSettings = {
  brokers: string[];
  tls?: Tls;
  sasl?: Sasl;
  sessionMs: number;
  notices: Record<'execute' | 'resume', { topic: string; groupId: string }>;
  triggerGroupPrefix: string;
  deadLetterTopic: string;
};

const isAddress = (text: string): boolean => {
  const port = Number(/^[\w.-]+:(\d+)$/.exec(text)?.[1]);
  return port >= 1 && port <= 65_535;
};

const addresses = list.refine(
  (brokers) => brokers.length > 0 && brokers.every(isAddress),
  'must list brokers as host:port, such as kafka-1:9092,kafka-2:9092',
);

const pemFile = z.string().transform((path, { issues }) => {
  try {
    return z.string().includes('-----BEGIN ').parse(readFileSync(path, 'utf8'));
  } catch {
    issues.push({ code: 'custom', input: '', message: 'must name a PEM file that can be read' });
    return z.NEVER;
  }
});

function tlsOf(read: Read): Tls | undefined {
  const ca = read('KAFKA_SSL_CA_FILE', pemFile);
  const cert = read('KAFKA_SSL_CERT_FILE', pemFile);
  const key = read('KAFKA_SSL_KEY_FILE', pemFile);
  if (!cert !== !key) throw new SetupError('KAFKA_SSL_CERT_FILE and KAFKA_SSL_KEY_FILE must be set together.');
  return (read('KAFKA_SSL', yesOrNo) ?? Boolean(ca ?? cert)) ? { ca, cert, key } : undefined;
}

function saslOf(read: Read): Sasl | undefined {
  const mechanism = read('KAFKA_SASL_MECHANISM', oneOf(MECHANISMS));
  const username = read('KAFKA_SASL_USERNAME', z.string());
  const password = read('KAFKA_SASL_PASSWORD', z.string());
  if (mechanism && username && password) return { mechanism, username, password };
  if (!mechanism && !username && !password) return undefined;
  throw new SetupError('KAFKA_SASL_MECHANISM, KAFKA_SASL_USERNAME and KAFKA_SASL_PASSWORD must be set together.');
}

/** Undefined unless brokers are named. */
export function readKafka(read: Read): KafkaSettings | undefined {
  const brokers = read('KAFKA_BOOTSTRAP_SERVERS', addresses);
  if (!brokers) return undefined;
  const execute = {
    topic: read('KAFKA_RUN_TOPIC', Topic) ?? 'run_execute',
    groupId: read('KAFKA_RUN_GROUP_ID', z.string()) ?? 'run-worker-group',
  };
  const resume = {
    topic: read('KAFKA_RUN_RESUME_TOPIC', Topic) ?? 'run_resume',
    groupId: read('KAFKA_RUN_RESUME_GROUP_ID', z.string()) ?? 'run-resume-worker-group',
  };
  // A group's members must all read the same topics, or some partitions go unread.
  if (execute.groupId === resume.groupId && execute.topic !== resume.topic) {
    throw new SetupError('KAFKA_RUN_RESUME_GROUP_ID must differ from KAFKA_RUN_GROUP_ID.');
  }
  return {
    brokers,
    tls: tlsOf(read),
    sasl: saslOf(read),
    sessionMs: read('KAFKA_SESSION_TIMEOUT_SECONDS', milliseconds(1)) ?? 10_000,
    notices: { execute, resume },
    triggerGroupPrefix: read('KAFKA_TRIGGER_GROUP_PREFIX', z.string()) ?? 'refold',
    deadLetterTopic: read('KAFKA_DEAD_LETTER_TOPIC', Topic) ?? 'refold.dead-letters',
  };
}
