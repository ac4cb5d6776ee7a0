import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { AddressInfo } from 'node:net';
import { fileURLToPath } from 'node:url';
import express from 'express';
import { start } from 'refold';
import { build } from 'rolldown';
import support from '../support/app.ts';
import { guestOf, welcomeGuest } from './guests.ts';

const inPage = (name: string): string => fileURLToPath(new URL(`page/${name}`, import.meta.url));
const html = readFileSync(inPage('index.html'), 'utf8');
const { output } = await build({ input: inPage('main.ts'), platform: 'browser', write: false });

const runtime = await start(support, { authenticate: guestOf });

const server = express()
  .get('/', welcomeGuest, (_req, res) => res.send(html))
  .get('/main.js', (_req, res) => res.type('js').send(output[0].code))
  .use('/assistant', runtime.router)
  .listen(Number(process.env.SERVER_PORT || 8080), '127.0.0.1');
await once(server, 'listening');
console.log(`The chat is on http://127.0.0.1:${(server.address() as AddressInfo).port}`);

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    server.close();
    await runtime.stop();
    server.closeAllConnections();
  });
}
