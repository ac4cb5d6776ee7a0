import { listener } from '../harness/listener.ts';

const chunk = (delta, finish_reason) => `data: ${JSON.stringify({ choices: [{ delta, finish_reason }] })}\n\n`;

/** An OpenAI-format server. `trouble(text)` may give `[status, headers]` to answer with; else it says its own name. */
export async function provider(name, trouble = () => undefined) {
  const server = await listener(({ body }, response) => {
    const [status, headers] = trouble(JSON.parse(body).messages.at(-1).content) ?? [];
    if (status === 'cut')
      return response.setHeader('content-type', 'text/event-stream').end(chunk({ content: 'Half' }));
    if (status) return response.writeHead(status, headers).end('{"error":{"message":"Internal detail."}}');
    response.setHeader('content-type', 'text/event-stream');
    return response.end(chunk({ content: `from ${name}` }) + chunk({}, 'stop'));
  });
  return { ...server, env: { [`MODEL_BASE_URL_${name.toUpperCase()}`]: `${server.url}/v1` } };
}
