import { randomBytes } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createDatabase, isInstalled, startDatabaseServer } from '../harness/database-server.ts';
import { hasKcat, startMockBroker } from '../harness/kafka-broker.ts';
import { Node } from './nodes.ts';

export const LEASE_MS = 3000;

const DATABASES = ['postgres', 'mysql', 'redis'];

export const missingPrograms = () => [
  ...DATABASES.filter((kind) => !isInstalled(kind)),
  ...(hasKcat() ? [] : ['kcat']),
];

/** Waits for all, so that none is still starting when the clean-up begins. */
async function allOf(promises) {
  await Promise.allSettled(promises);
  return Promise.all(promises);
}

/** Three nodes and their servers, all on loopback. Each is given to `atEnd` as soon as there is something to end. */
export async function startCluster(folder, atEnd) {
  const [postgres, mysql, redis, kafka] = await allOf(
    [...DATABASES.map((kind) => startDatabaseServer(kind)), startMockBroker()].map(async (starting) => {
      const server = await starting;
      atEnd(server.remove);
      return server;
    }),
  );
  const ledger = join(folder, 'ledger.jsonl');
  writeFileSync(ledger, '');
  const env = {
    PATH: process.env.PATH,
    EVENT_STORE_URL: (await createDatabase(postgres.url)).url,
    READ_MODEL_URL: (await createDatabase(mysql.url)).url,
    REDIS_URL: redis.url,
    KAFKA_BOOTSTRAP_SERVERS: kafka.address,
    KAFKA_SESSION_TIMEOUT_SECONDS: '6',
    JWT_SECRET: randomBytes(32).toString('hex'),
    SERVER_HOST: '127.0.0.1',
    SERVER_PORT: '0',
    WORKER_LEASE_SECONDS: String(LEASE_MS / 1000),
    // Every client has the same address.
    RATE_LIMIT_REQUESTS_PER_SECOND: '1000',
    RATE_LIMIT_BURST: '2000',
    CHAOS_LEDGER: ledger,
  };
  const place = { folder, env };
  const nodes = [1, 2, 3].map((number) => new Node(`node-${number}`, place));
  for (const node of nodes) atEnd(() => node.kill());
  await allOf(nodes.map((node) => node.start()));
  return { place, ledger, nodes, postgres, mysql, redis, kafka };
}
