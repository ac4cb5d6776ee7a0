import { once } from 'node:events';
import type { AddressInfo } from 'node:net';
import compression from 'compression';
import express from 'express';
import { start } from 'refold';
import storefront from './app.ts';
import { login } from './login.ts';
import { findUser } from './users.ts';

const runtime = await start(storefront, {
  authenticate: (req) => findUser(req.session.tenant, req.session.userId),
});

const host = express();
host.use(compression(), express.json({ limit: '5mb' }), login);
host.use('/assistant', runtime.router);

const server = host.listen(Number(process.env.SERVER_PORT || 8080), '127.0.0.1');
await once(server, 'listening');
console.log(`The storefront is on http://127.0.0.1:${(server.address() as AddressInfo).port}`);

for (const signal of ['SIGINT', 'SIGTERM']) {
  process.once(signal, async () => {
    server.close();
    await runtime.stop();
    server.closeAllConnections();
  });
}
