import { once } from 'node:events';
import { createServer } from 'node:http';

/** One chunk of a streamed reply, in OpenAI's format. */
export const frame = (delta, finish_reason = null) =>
  `data: ${JSON.stringify({ id: 'c', model: 'mock', choices: [{ index: 0, delta, finish_reason }] })}\n\n`;

export const lastFrames = (reason) => `${frame({}, reason)}data: [DONE]\n\n`;

/** Serves `reply(req, res)` on loopback, and gives its base URL. */
export async function serveModel(reply) {
  const server = createServer((req, res) => reply(req, res.writeHead(200, { 'content-type': 'text/event-stream' })));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return `http://127.0.0.1:${server.address().port}/v1`;
}
