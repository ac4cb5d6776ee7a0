import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { onTestFinished } from 'vitest';
import { scratchFolder } from '../harness/server.ts';
import { beside, launchWithTraps, replayByCommandAtEnd } from './trapped-server.ts';

const SETTINGS = {
  SERVER_PORT: '0',
  WORKER_LEASE_SECONDS: '0.5',
  CIRCUIT_OPEN_TIMEOUT_SECONDS: '0.2',
  LOG_LEVEL: 'error',
  // So the quorum cannot do without the second process, and there is always a member to cancel.
  TESTS_DELAY_MS: '3600000',
};

/** An address that outlasts the processes behind it, since another test could take a port that one has given up. */
async function steadyUrl(urlNow) {
  const front = createServer((socket) => {
    if (!urlNow()) return socket.destroy();
    const back = connect(new URL(urlNow()).port, '127.0.0.1');
    socket.on('error', () => back.destroy()).pipe(back);
    back.on('error', () => socket.destroy()).pipe(socket);
  });
  await once(front.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void front.close());
  return `http://127.0.0.1:${front.address().port}`;
}

async function side(file, env = {}) {
  const store = join(scratchFolder(), 'events.db');
  const app = beside(`../../examples/review/${file}`);
  replayByCommandAtEnd(app, { ...SETTINGS, ...env, EVENT_STORE_URL: `sqlite:${store}` });
  const self = {
    url: await steadyUrl(() => self.server?.url),
    async start() {
      self.server = undefined;
      const own = { EVENT_STORE_URL: `sqlite:${store}`, A2A_CALLBACK_BASE_URL: self.url };
      self.server = await launchWithTraps(['dev', app], { ...SETTINGS, ...env, ...own });
    },
    query(sql, ...parameters) {
      const database = new Database(store, { readonly: true });
      try {
        return database.prepare(sql).all(...parameters);
      } finally {
        database.close();
      }
    },
  };
  return self;
}

/** The example's two processes. Each keeps its store and its address when it is started again. */
export async function openReview() {
  const security = await side('security.ts');
  const coordinator = await side('app.ts', { SECURITY_URL: security.url });
  await Promise.all([security.start(), coordinator.start()]);
  return { coordinator, security };
}
