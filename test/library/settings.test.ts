import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { readEnvFile } from '../../src/cli/env-file.ts';
import { shownUrl } from '../../src/database-urls.ts';
import { readSettings } from '../../src/settings.ts';
import { scratchFolder } from '../harness/server.ts';

const failureOf = (env) => {
  try {
    return `no failure: ${readSettings(env).readModelUrl}`;
  } catch ({ message }) {
    return message;
  }
};

test.each([
  ['EVENT_STORE_URL', 'mysql://ada:hunter2@db/refold'],
  ['EVENT_STORE_URL', 'ada:hunter2@db/refold'],
  ['EVENT_STORE_URL', 'postgres:/ada:hunter2@db/refold'],
  ['EVENT_STORE_URL', 'postgres://ada:hunter2#1@db/refold'],
  ['EVENT_STORE_URL', 'postgres://ada:12/hunter2@db/refold'],
  ['EVENT_STORE_URL', 'postgres://ada:12?hunter2@db/refold'],
  ['EVENT_STORE_URL', 'postgres://ada:hunter2'],
  ['EVENT_STORE_URL', 'constructor://ada:hunter2@db'],
  ['READ_MODEL_URL', 'esdb://ada:hunter2@db:2113'],
  ['READ_MODEL_URL', 'mysql://ada:hunter2@db'],
  ['READ_MODEL_URL', 'mysql://ada:hunter2%@db/refold'],
  ['READ_MODEL_URL', 'mysql://ada:hunter2@db:port/refold'],
  ['READ_MODEL_URL', 'ada:hunter2@tcp(db:3306)/refold'],
  ['READ_MODEL_URL', 'mysql://ada:hunter2@db/refold?ssl-mode=REQUIRED'],
  ['READ_MODEL_URL', 'mysql://ada:hunter2@db/refold?sslmode=verify-full'],
  ['READ_MODEL_URL', 'mysql://ada:hunter2@db/refold?ssl=true'],
  ['MYSQL_HOST', 'db:3306'],
  ['MYSQL_HOST', 'mysql://ada:hunter2@db'],
  ['MYSQL_PORT', 'hunter2'],
  ['REDIS_URL', 'http://:hunter2@cache'],
  ['REDIS_URL', 'redis://:hunter2#1@cache'],
  ['REDIS_URL', 'redis://:hunter2%@cache'],
  ['REDIS_URL', 'redis://:hunter2@cache/first'],
  ['REDIS_HOST', 'cache:6379'],
  ['REDIS_PORT', 'hunter2'],
  ['RATE_LIMIT_REQUESTS_PER_SECOND', '0'],
  ['RATE_LIMIT_BURST', '0.5'],
  ['RATE_LIMIT_SCOPES', 'api,hunter2'],
  ['AUTH_REGISTRATION', 'hunter2'],
  ['AUTH_LOGIN_ATTEMPTS', '0'],
  ['AUTH_LOGIN_WINDOW_SECONDS', '5m'],
  ['RBAC_ENABLE', 'maybe'],
  ['A2A_AUTH_REQUIRED', 'false'],
  ['A2A_CLIENT_REQUEST_TIMEOUT_SECONDS', '30s'],
  ['SERVER_TRUSTED_PROXIES', 'true'],
  ['RETENTION_DAYS', '0'],
  ['RETENTION_DAYS', '30d'],
])('%s=%s is refused by name, with no password shown', (name, value) => {
  const message = failureOf({ MYSQL_DATABASE: 'goai', MYSQL_ROOT_PASSWORD: 'hunter2', [name]: value });
  expect(message).toMatch(new RegExp(`^${name} must `));
  expect(message).not.toContain('hunter2');
});

test.each([
  ['postgres://ada:hunter2@db:5432/refold', 'postgres://db:5432/refold'],
  ['postgres://ada:a@b@db/refold?sslmode=require', 'postgres://db/refold'],
  ['postgres://db/refold?password=hunter2', 'postgres://db/refold'],
  ['sqlite:a@b?.db', 'sqlite:a@b?.db'],
])('%s is shown as %s', (url, shown) => expect(shownUrl(url)).toBe(shown));

test('a password is a secret both as it is written and as the server gets it', () => {
  const { secrets } = readSettings({
    EVENT_STORE_URL: 'postgres://ada:p%40ss@db/x',
    MYSQL_DATABASE: 'y',
    MYSQL_PASSWORD: 'a/b',
  });
  expect(secrets).toEqual(expect.arrayContaining(['p%40ss', 'p@ss', 'a%2Fb', 'a/b']));
});

test.each([
  [{}, 'sqlite:.refold/read.db'],
  [{ EVENT_STORE_URL: 'sqlite:data/shop.db' }, 'sqlite:data/shop.db.read'],
  [{ EVENT_STORE_URL: ' PostgreSQL://db/refold ' }, 'postgresql://db/refold'],
  [{ EVENT_STORE_URL: 'esdb://a:2113,b:2113' }, 'sqlite:.refold/read.db'],
  [{ MYSQL_PORT: 'tcp://10.0.0.1:3306' }, 'sqlite:.refold/read.db'],
  [{ MYSQL_DATABASE: 'goai', READ_MODEL_URL: 'mariadb://db/mine' }, 'mariadb://db/mine'],
  [{ MYSQL_DATABASE: 'goai' }, 'mysql://root:@localhost:3306/goai'],
  [{ MYSQL_DATABASE: 'goai', MYSQL_HOST: '::1', MYSQL_PORT: '3307' }, 'mysql://root:@[::1]:3307/goai'],
  [
    { MYSQL_DATABASE: 'goai', MYSQL_USER: 'ada', MYSQL_ROOT_PASSWORD: 'p@/#%' },
    'mysql://ada:p%40%2F%23%25@localhost:3306/goai',
  ],
  [
    { MYSQL_DATABASE: 'goai', MYSQL_USER: 'ada', MYSQL_ROOT_PASSWORD: 'r', MYSQL_PASSWORD: 'a' },
    'mysql://ada:a@localhost:3306/goai',
  ],
  [{ MYSQL_DATABASE: 'goai', MYSQL_ROOT_PASSWORD: 'r', MYSQL_PASSWORD: 'a' }, 'mysql://root:r@localhost:3306/goai'],
])('with %j the tables are at %s', (env, url) => expect(readSettings(env).readModelUrl).toBe(url));

test('words are read in any case, and times become milliseconds', () => {
  const env = { AUTH_REGISTRATION: 'Open', RBAC_ENABLE: 'OFF', AUTH_LOGIN_WINDOW_SECONDS: '60', RETENTION_DAYS: '0.5' };
  expect(readSettings(env)).toMatchObject({
    registration: 'open',
    rbac: { enabled: false },
    login: { attempts: 10, windowMs: 60_000 },
    retentionMs: 43_200_000,
  });
});

test('the manual names the variables that are read only with MYSQL_DATABASE', () => {
  const manual = readFileSync(new URL('../../docs/settings.md', import.meta.url), 'utf8');
  const read = [];
  readSettings(new Proxy({ MYSQL_DATABASE: 'goai' }, { get: (env, name) => read.push(name) && env[name] }));
  expect(read).toContain('MYSQL_PORT');
  expect(read.filter((name) => !manual.includes(`\`${name}\``))).toEqual([]);
});

describe('.env', () => {
  const read = (bytes) => {
    const path = join(scratchFolder(), '.env');
    writeFileSync(path, bytes);
    return readEnvFile(path);
  };

  test.each([
    ['CRLF, a byte order mark and blank lines', '\uFEFFA=é\r\n\r\nB="x#y"\r\n\r\n'],
    ['CR alone, and no last line end', 'A=é\rB="x#y"'],
    ['export, spaces, quotes and comments', "# one\n  export A = é  # two\nB='x#y' \n"],
    ['a comment in Latin-1', Buffer.concat([Buffer.from('# café\n', 'latin1'), Buffer.from('A=é\nB="x#y"\n')])],
  ])('works with %s', async (_name, bytes) => expect(await read(bytes)).toEqual({ A: 'é', B: 'x#y' }));

  test.each([
    ['UTF-16', Buffer.from('\uFEFFA=b\r\n', 'utf16le')],
    ['Latin-1 with an accent in a value', Buffer.from('A=é\n', 'latin1')],
  ])('in %s is refused, not misread', (_name, bytes) => expect(read(bytes)).rejects.toThrow('Save it as UTF-8'));

  test('may be absent, or a folder', async () => {
    const path = join(scratchFolder(), '.env');
    expect(await readEnvFile(path)).toEqual({});
    mkdirSync(path);
    expect(await readEnvFile(path)).toEqual({});
  });
});
