import { type BaseEvent, HttpAgent } from '@ag-ui/client';
import { expect } from 'vitest';
import { WORDS } from './provider.ts';
import { ADMIN, CUSTOMER } from './shop.ts';

/**
 * A customer has an order looked up and refunded, and says thanks. The server is killed once on the way: at the point
 * `at`, or in the middle of the model's `words`. Gives the server that took over, and what was seen.
 */
export async function refundStory(shop, first, { agent, order, at, words, ifUnpaid = 'retry' }) {
  let server = first;
  let finishedAtKill = [];
  let action: string | undefined;
  const client = new HttpAgent({ url: '', threadId: order, headers: { authorization: `Bearer ${CUSTOMER}` } });
  const paid = () => shop.ledger('payment', order).length;

  async function replaceServer() {
    expect(await server.exited).toBe('SIGKILL');
    finishedAtKill = shop.events(order).flatMap(({ type, path }) => (type === 'StepEnded' ? [path.split('/')[1]] : []));
    server = await shop.start();
  }

  /** Sends a request, and the same one again if the server dies under it. */
  async function send(parameters) {
    let last: BaseEvent | undefined;
    client.url = `${server.url}/api/agents/${agent}/agui`;
    const onEvent = ({ event }) => {
      last = event;
      if (server === first && event.type === 'TEXT_MESSAGE_CONTENT' && words?.startsWith(event.delta))
        first.signal('SIGKILL');
    };
    const failure = await client.runAgent(parameters, { onEvent }).catch((error) => error);
    if (last?.type === 'RUN_FINISHED') return last.outcome;
    const isAlive = await server.api('GET', '/ping').catch(() => false);
    if (isAlive || server !== first) throw new Error(`${failure} ${JSON.stringify(last)} ${server.output()}`);
    await replaceServer();
    return send(parameters);
  }

  first.arm(at);
  if (words) shop.provider.stallIn(words);
  client.addMessage({ id: `ask-${order}`, role: 'user', content: `Refund ${order}` });
  const asked = await send({ runId: order });
  expect(asked).toMatchObject({ type: 'interrupt', interrupts: [{ reason: 'tool_call' }] });
  expect(shop.ledger('refund', order)).toEqual([]);

  const resume = [{ interruptId: asked.interrupts[0].id, status: 'resolved', payload: { approved: true } }];
  let outcome = await send({ runId: `${order}-approved`, resume });
  if (outcome.type === 'interrupt') {
    const [doubt] = outcome.interrupts;
    expect(outcome.interrupts).toMatchObject([{ reason: 'tool_outcome_unknown' }]);
    expect((await server.answer(order, doubt, { action: 'retry' })).status).toBe(403);
    action = paid() > 0 ? 'done' : ifUnpaid;
    const result = action === 'done' ? { refunded: order } : undefined;
    expect((await server.answer(order, doubt, { action, result }, ADMIN)).status).toBe(200);
    // The question was not the customer's, so their page gives it up and is shown what came of it.
    outcome = await send({ runId: `${order}-after`, resume: [{ interruptId: doubt.id, status: 'cancelled' }] });
  }
  expect(outcome.type).toBe('success');
  const trail = first.trail();

  client.addMessage({ id: `thanks-${order}`, role: 'user', content: `Thanks ${order}` });
  expect((await send({ runId: `${order}-thanks` })).type).toBe('success');
  if (at || words) expect(server, 'the kill took place').not.toBe(first);

  const refunds = shop.ledger('refund', order);
  const requests = shop.provider.requests.filter((request) => request.order === order);
  const turns = (turn) => requests.filter((request) => request.verb === 'Refund' && request.turn === turn).length;
  const performed = {
    'turn-1': turns(1),
    'call-1': shop.ledger('lookup', order).length,
    'turn-2': turns(2),
    'call-2': refunds.length,
    'turn-3': turns(3),
  };
  const repeated = Object.keys(performed).filter((step) => performed[step] > 1);
  expect(paid(), 'payments').toBe(action === 'failed' ? 0 : 1);
  expect(new Set(refunds.map(({ key }) => key)).size, 'idempotency keys').toBe(1);
  expect(repeated.filter((step) => finishedAtKill.includes(step))).toEqual([]);
  expect(Object.values(performed).reduce((sum, times) => sum + times)).toBeLessThanOrEqual(6);

  const conversation = [
    ['user', `Refund ${order}`],
    ['assistant', WORDS.looking],
    ['tool', expect.stringContaining('"total":40')],
    ['assistant', WORDS.found],
    ['tool', expect.stringContaining(action === 'failed' ? 'did not take effect' : 'refunded')],
    ['assistant', action === 'failed' ? WORDS.notRefunded : WORDS.refunded],
    ['user', `Thanks ${order}`],
    ['assistant', WORDS.welcome],
  ];
  const said = (messages) =>
    messages.filter(({ role }) => role !== 'system').map(({ role, content }) => [role, content]);
  const stored = await server.api('GET', `/api/threads/${order}/messages`, { token: CUSTOMER });
  expect(said(client.messages), 'what the client holds').toEqual(conversation);
  expect(client.messages.flatMap(({ toolCalls = [] }) => toolCalls.map((call) => call.function.arguments))).toEqual(
    Array(2).fill(JSON.stringify({ order })),
  );
  expect(said(stored.body.data), 'what the thread holds').toEqual(conversation);
  expect(said(requests.at(-1).messages), 'what the model was last sent').toEqual(conversation.slice(0, -1));
  return { server, trail, action, repeated };
}
