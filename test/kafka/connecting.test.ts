import { execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createServer } from 'node:tls';
import { app } from 'refold';
import { expect, onTestFinished, test } from 'vitest';
import { eventIdOf } from '../../src/kafka/message-event.ts';
import { readSettings } from '../../src/settings.ts';
import { open, scratchFolder } from '../harness/server.ts';
import { idle } from '../triggers/flows.ts';
import { logLines } from './cluster.ts';

const BROKERS = { KAFKA_BOOTSTRAP_SERVERS: '127.0.0.1:9092' };

test.each([
  ['KAFKA_BOOTSTRAP_SERVERS', 'kafka'],
  ['KAFKA_BOOTSTRAP_SERVERS', 'PLAINTEXT://kafka:9092'],
  ['KAFKA_BOOTSTRAP_SERVERS', 'kafka:99999'],
  ['KAFKA_BOOTSTRAP_SERVERS', ','],
  ['KAFKA_RUN_TOPIC', 'two words'],
  ['KAFKA_RUN_RESUME_GROUP_ID', 'run-worker-group'],
  ['KAFKA_SSL_CA_FILE', 'package.json'],
  ['KAFKA_SSL_KEY_FILE', 'missing.pem'],
  ['KAFKA_SASL_MECHANISM', 'gssapi'],
  ['KAFKA_SASL_PASSWORD', 'alone'],
])('%s=%s is refused by name', (name, value) => {
  expect(() => readSettings({ ...BROKERS, [name]: value })).toThrow(new RegExp(`${name} must `));
});

test('the manual has each Kafka setting with its default, and the password is a secret', () => {
  const manual = readFileSync('docs/settings.md', 'utf8');
  const rows = [...manual.matchAll(/^\| `(KAFKA_\w+)` \| (?:`(.*?)`)?/gm)].map(([, name, value]) => [name, value]);
  const read = [];
  const { kafka } = readSettings(new Proxy(BROKERS, { get: (env, name) => read.push(name) && env[name] }));
  expect(new Set(read.filter((name) => name.startsWith('KAFKA_')))).toEqual(new Set(rows.map(([name]) => name)));
  expect(readSettings({ ...Object.fromEntries(rows), ...BROKERS }).kafka).toEqual(kafka);
  const sasl = { KAFKA_SASL_MECHANISM: 'SCRAM-SHA-512', KAFKA_SASL_USERNAME: 'ada', KAFKA_SASL_PASSWORD: 'hunter2' };
  expect(readSettings({ ...BROKERS, ...sasl })).toMatchObject({
    kafka: { sasl: { mechanism: 'scram-sha-512', username: 'ada', password: 'hunter2' } },
    secrets: ['hunter2'],
  });
});

test('a message at the same place of a topic that was made anew is another event', () => {
  const idOf = (timestamp, text) =>
    eventIdOf({ topic: 't', partition: 0, message: { offset: '0', timestamp, value: Buffer.from(text) } }).value;
  expect(idOf('1', '{}')).toBe(idOf('1', '{}'));
  expect(new Set([idOf('1', '{}'), idOf('2', '{}'), idOf('1', '[]')]).size).toBe(3);
});

test('with TLS a node shows its certificate, and speaks to no broker that it cannot trust', async () => {
  const folder = scratchFolder();
  const [cert, key] = ['cert.pem', 'key.pem'].map((name) => join(folder, name));
  const request = 'req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=refold -days 1';
  const names = ['-addext', 'subjectAltName=IP:127.0.0.1', '-out', cert, '-keyout', key];
  execFileSync('openssl', [...request.split(' '), ...names], { stdio: 'ignore' });
  const [pem, heard, logged] = [readFileSync(cert), [], logLines()];
  const server = createServer({ cert: pem, key: readFileSync(key), ca: pem, requestCert: true }, (socket) =>
    socket.on('error', () => {}).once('data', (bytes) => heard.push(bytes.toString('latin1'))),
  );
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const env = { KAFKA_BOOTSTRAP_SERVERS: `127.0.0.1:${server.address().port}`, LOG_LEVEL: 'error' };
  const files = { KAFKA_SSL_CERT_FILE: cert, KAFKA_SSL_KEY_FILE: key };
  const served = app({ flows: [idle('sort', { topic: 'tickets' })] });

  const { runtime } = await open(served, { env: { ...env, ...files } });
  await expect.poll(() => logged('cannot be read')[0]?.reason).toMatch(/self.signed certificate/);
  await runtime.stop();
  expect(heard).toEqual([]);
  await open(served, { env: { ...env, ...files, KAFKA_SSL_CA_FILE: cert } });
  await expect.poll(() => heard[0]).toContain('refold');
});
