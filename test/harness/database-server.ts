import { execFile, execFileSync, spawn } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { chownSync, existsSync, mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { createServer } from 'node:net';
import { tmpdir } from 'node:os';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { Redis } from 'ioredis';
import mysql from 'mysql2/promise';
import pg from 'pg';

const run = promisify(execFile);
const isRoot = process.getuid?.() === 0;
const DEBIAN_POSTGRES = '/usr/lib/postgresql';
const START_TRIES = 1200;

/** Runs one statement on a connection of its own, and gives its rows. */
export async function query(url, text, values = undefined) {
  if (url.startsWith('redis')) {
    const client = new Redis(url, { retryStrategy: null }).on('error', () => {});
    return client.call(...text.split(' ')).finally(() => client.disconnect());
  }
  if (url.startsWith('postgres')) {
    const client = new pg.Client(url).on('error', () => {});
    await client.connect();
    return (await client.query(text, values).finally(() => client.end())).rows;
  }
  const connection = await mysql.createConnection({ uri: url, timezone: 'Z' });
  return (await connection.query(text, values).finally(() => connection.end()))[0];
}

/** An empty database on that server. The caller drops it. */
export async function createDatabase(serverUrl) {
  const name = `refold_test_${randomBytes(6).toString('hex')}`;
  await query(serverUrl, `create database ${name}`);
  const url = Object.assign(new URL(serverUrl), { pathname: `/${name}` }).href;
  return {
    url,
    drop: () => query(serverUrl, `drop database ${name}${url.startsWith('postgres') ? ' with (force)' : ''}`),
  };
}

/** Debian keeps its servers off an ordinary user's PATH. */
function programsNamed(name) {
  const versions = existsSync(DEBIAN_POSTGRES) ? readdirSync(DEBIAN_POSTGRES) : [];
  const folders = [
    ...process.env.PATH.split(delimiter),
    '/usr/sbin',
    ...versions.map((v) => join(DEBIAN_POSTGRES, v, 'bin')),
  ];
  return folders.map((folder) => join(folder, name)).filter(existsSync);
}

const mysqlArguments = (folder) => [
  '--no-defaults',
  `--datadir=${join(folder, 'data')}`,
  '--innodb-flush-log-at-trx-commit=2',
  ...(isRoot ? ['--user=root'] : []),
];

const mysqlListening = (folder, port) => [
  ...mysqlArguments(folder),
  `--port=${port}`,
  '--bind-address=127.0.0.1',
  `--socket=${join(folder, 'socket')}`,
  `--pid-file=${join(folder, 'pid')}`,
  '--skip-log-bin',
  '--performance-schema=OFF',
  '--max-connections=500',
];

const INNODB_UNSYNCED = ['--innodb-doublewrite=OFF', '--innodb-file-per-table=OFF'];

const KINDS = {
  postgres: {
    find: () => programsNamed('postgres')[0],
    // PostgreSQL refuses to run as root.
    owner: isRoot ? { uid: 65_534, gid: 65_534 } : {},
    create: (program, folder) => [
      join(dirname(program), 'initdb'),
      ['-D', join(folder, 'data'), '-U', 'refold', '-A', 'trust', '-E', 'UTF8', '--no-sync'],
    ],
    listen: (folder, port) => [
      '-D',
      join(folder, 'data'),
      '-p',
      String(port),
      '-h',
      '127.0.0.1',
      '-k',
      folder,
      '-N',
      '300',
    ],
    unsynced: ['-c', 'fsync=off', '-c', 'full_page_writes=off'],
    url: (port) => `postgres://refold@127.0.0.1:${port}/postgres`,
    // An immediate shutdown, which is a crash that also ends its child processes.
    signal: 'SIGQUIT',
  },
  mysql: {
    find: () => programsNamed('mysqld').find((path) => !execFileSync(path, ['--version']).includes('MariaDB')),
    create: (program, folder) => [program, [...mysqlArguments(folder), '--initialize-insecure']],
    listen: (folder, port) => [...mysqlListening(folder, port), '--mysqlx=OFF'],
    unsynced: [...INNODB_UNSYNCED, '--innodb-flush-method=nosync'],
    url: (port) => `mysql://root@127.0.0.1:${port}/mysql`,
  },
  mariadb: {
    find: () => programsNamed('mariadb-install-db')[0] && programsNamed('mariadbd')[0],
    create: (_program, folder) => [
      programsNamed('mariadb-install-db')[0],
      [...mysqlArguments(folder), '--auth-root-authentication-method=normal', '--skip-test-db'],
    ],
    listen: mysqlListening,
    unsynced: [...INNODB_UNSYNCED, '--debug-no-sync'],
    url: (port) => `mysql://root@127.0.0.1:${port}/mysql`,
  },
  redis: {
    find: () => programsNamed('redis-server')[0],
    listen: (_folder, port) => ['--port', String(port), '--bind', '127.0.0.1', '--save', ''],
    unsynced: [],
    url: (port) => `redis://127.0.0.1:${port}`,
  },
};

export const SERVER_KINDS = Object.keys(KINDS);

export const isInstalled = (kind) => Boolean(KINDS[kind].find());

async function freePort() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address();
  await once(server.close(), 'close');
  return port;
}

/**
 * A throwaway server on loopback. `crash` kills it, `restart` brings it back on its port, and `remove` ends it for good.
 * One that is never crashed need not be `durable`, and then makes and drops databases much sooner.
 */
export async function startDatabaseServer(kind, { durable = true } = {}) {
  const { find, owner = {}, create, listen, unsynced, url: urlOf, signal = 'SIGKILL' } = KINDS[kind];
  const [program, folder] = [find(), mkdtempSync(join(tmpdir(), `refold-${kind}-`))];
  if (owner.uid) chownSync(folder, owner.uid, owner.gid);
  const options = { ...owner, cwd: folder, env: { ...process.env, LC_ALL: 'C', TMPDIR: folder } };
  const removeFolder = () => rmSync(folder, { recursive: true, force: true });
  try {
    if (create) await run(...create(program, folder), options);
  } catch (error) {
    removeFolder();
    throw error;
  }
  const port = await freePort();
  const url = urlOf(port);
  let child = null;
  const isUp = () => child.exitCode === null && child.signalCode === null;

  async function restart() {
    const flags = [...listen(folder, port), ...(durable ? [] : unsynced)];
    child = spawn(program, flags, { ...options, stdio: ['ignore', 'ignore', 'pipe'] });
    let said = '';
    child.stderr.on('data', (text) => {
      said = (said + text).slice(-2000);
    });
    for (let tries = 0; tries < START_TRIES && isUp(); tries++) {
      if (await query(url, 'select 1').catch(() => false)) return;
      await sleep(50);
    }
    throw new Error(`The ${kind} server did not start:\n${said}`);
  }
  async function crash() {
    if (isUp() && child.kill(signal)) await once(child, 'exit');
  }
  async function remove() {
    await crash();
    removeFolder();
  }
  await restart().catch(async (error) => {
    await remove();
    throw error;
  });
  return { url, crash, restart, remove, signal: (name) => child.kill(name) };
}
