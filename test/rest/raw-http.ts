import { once } from 'node:events';
import { request } from 'node:http';
import { text } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';

/** Sends exactly these headers and bytes, which fetch would not. With `unfinished`, the body never ends. */
export async function send(url, { method = 'GET', headers = {}, body = undefined, unfinished = false } = {}) {
  const outgoing = request(url, { method, headers, agent: false });
  if (unfinished) outgoing.write(body);
  else outgoing.end(body);
  const [response] = await once(outgoing, 'response');
  const received = await text(response);
  outgoing.destroy();
  const isJson = response.headers['content-type']?.startsWith('application/json');
  return { status: response.statusCode, headers: response.headers, body: isJson ? JSON.parse(received) : received };
}

/** Serves an express app on loopback until the test ends, and gives its address. */
export async function listen(app) {
  const server = app.listen(0, '127.0.0.1');
  await once(server, 'listening');
  onTestFinished(() => void server.close());
  return `http://127.0.0.1:${server.address().port}`;
}
