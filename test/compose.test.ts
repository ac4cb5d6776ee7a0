import { spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { parse } from 'dotenv';
import { describe, expect, test } from 'vitest';
import { readSettings } from '../src/settings.ts';

const SECRETS = {
  JWT_SECRET: 'one',
  POSTGRES_PASSWORD: 'two',
  MYSQL_PASSWORD: 'p@ss/word#3',
  MYSQL_ROOT_PASSWORD: 'four',
};

const config = (env) =>
  spawnSync('docker-compose', ['--env-file', '.env.example', '--profile', 'esdb', 'config', '--format', 'json'], {
    encoding: 'utf8',
    env: { PATH: process.env.PATH, ...env },
  });

const lacksCompose = !process.env.TEST_REQUIRE_SERVERS && config(SECRETS).error !== undefined;

// No container is started: this checks what Compose makes of the file.
describe.skipIf(lacksCompose)('docker-compose.yml (needs docker-compose on PATH)', () => {
  test('every service has a health check, and is published on loopback only', () => {
    const { services } = JSON.parse(config(SECRETS).stdout);
    expect(Object.keys(services).sort()).toEqual(['eventstoredb', 'kafka', 'mysql', 'postgres', 'redis', 'refold']);
    for (const { healthcheck, ports } of Object.values(services)) {
      expect(healthcheck.test[0]).toBe('CMD');
      expect(ports).toMatchObject([{ host_ip: '127.0.0.1' }]);
    }
    expect(services.eventstoredb.profiles).toEqual(['esdb']);
  });

  test.each(Object.keys(SECRETS))('%s has no default, in the file or in .env.example', (name) => {
    const { [name]: _leftOut, ...others } = SECRETS;
    expect(parse(readFileSync('.env.example'))[name]).toBe('');
    expect(config(others)).toMatchObject({ status: 1, stderr: expect.stringContaining(name) });
  });

  test("refold's variables put the log in PostgreSQL and the tables in MySQL", () => {
    const { environment } = JSON.parse(config(SECRETS).stdout).services.refold;
    expect(readSettings(environment)).toMatchObject({
      redis: { url: 'redis://redis' },
      eventStoreUrl: 'postgres://refold@postgres/refold',
      kafka: { brokers: ['kafka:19092'] },
      readModelUrl: 'mysql://refold:p%40ss%2Fword%233@mysql:3306/refold',
    });
  });
});
