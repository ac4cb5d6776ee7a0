import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { LLMock } from '@copilotkit/aimock';
import { onTestFinished } from 'vitest';

export const WORDS = {
  looking: 'Let me look that order up.',
  found: 'The order came to 40 dollars.',
  refunded: 'Your money is on its way back to you.',
  notRefunded: 'The refund did not go through.',
  welcome: 'You are welcome.',
};

const FORMATS = {
  openai: (url) => ({ OPENAI_API_KEY: 'sk-for-loopback', OPENAI_BASE_URL: `${url}/v1` }),
  anthropic: (url) => ({ ANTHROPIC_API_KEY: 'sk-for-loopback', ANTHROPIC_BASE_URL: url }),
};

/** A model that is told "Find ORDER", "Refund ORDER" or "Thanks ORDER". */
function reply(verb, order, results) {
  const call = (name) => [{ id: `${name}-${order}`, name: `orders_${name}`, arguments: JSON.stringify({ order }) }];
  if (verb === 'Thanks') return { content: WORDS.welcome };
  if (results.length === 0) return { content: WORDS.looking, toolCalls: call('lookup') };
  if (verb === 'Find') return { content: WORDS.found };
  if (results.length === 1) return { content: WORDS.found, toolCalls: call('refund') };
  return { content: results[1].content.includes('refunded') ? WORDS.refunded : WORDS.notRefunded };
}

/** A model server on loopback, behind a relay that can leave one answer hanging in mid-stream. */
export async function startProvider(format) {
  const requests = [];
  const mock = new LLMock({ host: '127.0.0.1', port: 0, strict: true, chunkSize: 8 });
  mock.on({ predicate: () => true }, ({ messages }) => {
    const asked = messages.findLastIndex(({ role, content }) => role === 'user' && content);
    const [verb, order] = messages[asked].content.split(' ');
    const results = messages.slice(asked).filter(({ role }) => role === 'tool');
    requests.push({ verb, order, turn: results.length + 1, messages });
    return reply(verb, order, results);
  });
  await mock.start();

  let stallAt: string | undefined;
  const relay = createServer(async (request, response) => {
    const body = await text(request).catch(() => undefined);
    if (body === undefined) return;
    const headers = { 'content-type': 'application/json' };
    const answer = await fetch(mock.url + request.url, { method: 'POST', headers, body });
    const stream = await answer.text();
    response.writeHead(answer.status, { 'content-type': answer.headers.get('content-type') });
    if (!stallAt || !stream.includes(stallAt)) return void response.end(stream);
    response.write(stream.slice(0, stream.indexOf('\n\n', stream.indexOf(stallAt)) + 2));
    stallAt = undefined;
  }).listen(0, '127.0.0.1');
  await once(relay, 'listening');
  onTestFinished(async () => {
    relay.close();
    relay.closeAllConnections();
    await mock.stop();
  });
  return {
    env: FORMATS[format](`http://127.0.0.1:${relay.address().port}`),
    requests,
    /** The next answer with these words stops after its first piece. */
    stallIn(words) {
      stallAt = words.slice(0, 8);
    },
  };
}
