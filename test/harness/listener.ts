import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** A server on loopback for the length of the test. It keeps each request, and has `answer(request, res)` reply. */
export async function listener(answer = (_request, res) => res.end()) {
  const requests = [];
  const server = createServer(async (req, res) => {
    const request = { method: req.method, path: req.url, headers: req.headers, body: await text(req).catch(() => '') };
    requests.push(request);
    answer(request, res);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { url: `http://127.0.0.1:${server.address().port}`, requests, server };
}
