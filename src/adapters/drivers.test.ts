import { once } from 'node:events';
import { createServer } from 'node:tls';
import pg from 'pg';
import { expect, onTestFinished, test } from 'vitest';
import { mysqlPool } from './mysql.ts';
import { postgresPool } from './postgres.ts';
import { openRedis } from './redis/connection.ts';

test.each([
  ['localhost/db', false],
  ['localhost/db?ssl={}', { rejectUnauthorized: true, verifyIdentity: true }],
  ['localhost/db?ssl={"verifyIdentity":false}', { rejectUnauthorized: true, verifyIdentity: false }],
  ['[::1]/db?ssl={}', { rejectUnauthorized: true, verifyIdentity: false }],
])('MySQL at %s gets the TLS settings %j', (address, ssl) => {
  const pool = mysqlPool(`mysql://ada@${address}`, {});
  onTestFinished(() => pool.end());
  expect(pool.config.connectionConfig.ssl).toEqual(ssl);
});

test.each([
  ['TIMESTAMPTZ', '2030-01-01 05:45:00.12+05:45', new Date('2030-01-01T00:00:00.120Z')],
  ['JSONB', '{"n": 1}', { n: 1 }],
  ['FLOAT8', '0.5', 0.5],
])("an app's own parser for %s does not change what refold reads from PostgreSQL", (type, text, value) => {
  const id = pg.types.builtins[type];
  const before = pg.types.getTypeParser(id);
  pg.types.setTypeParser(id, String);
  onTestFinished(() => pg.types.setTypeParser(id, before));
  const client = new pg.Client(postgresPool('postgres://localhost/db', {}).options);
  expect(client.getTypeParser(id)(text)).toEqual(value);
});

test('Redis over TLS is told which host is wanted', async () => {
  const wanted = [];
  const SNICallback = (name, done) => done(new Error(`Refused ${wanted.push(name)}`));
  const server = createServer({ SNICallback });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close());
  const redis = await openRedis({ url: `rediss://localhost:${server.address().port}`, prefix: 'p' }, { warn() {} });
  onTestFinished(redis.close);
  await expect.poll(() => wanted[0]).toBe('localhost');
});
