// An A2A agent that takes every task, finishes none until it is told to, and never closes a connection itself.
// It also starts the parents over REST, so that their caller is not in the heap that is measured.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const targets = new Map();
const seen = { sends: 0, polls: 0, connections: 0, lastRequestAt: 0 };
const ended = new Set();

function task(id) {
  const artifacts = [{ artifactId: 'answer', parts: [{ text: `Done: ${id}` }] }];
  return ended.has(id)
    ? { id, contextId: id, status: { state: 'TASK_STATE_COMPLETED' }, artifacts }
    : { id, contextId: id, status: { state: 'TASK_STATE_WORKING' } };
}

const card = () => ({
  supportedInterfaces: [{ url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }],
  capabilities: { pushNotifications: true },
});

function answer({ method, params }) {
  if (method === 'GetTask') {
    seen.polls++;
    return task(params.id);
  }
  seen.sends++;
  const id = params.message.parts[0].text;
  targets.set(id, params.configuration.taskPushNotificationConfig);
  return { task: task(id) };
}

async function post(target, headers, body) {
  const init = { method: 'POST', headers: { 'content-type': 'application/json', ...headers } };
  const response = await fetch(target, { ...init, body: JSON.stringify(body) });
  const text = await response.text();
  if (!response.ok) throw new Error(`refold answered ${response.status}: ${text}`);
}

function begin({ url: base, token, ids }) {
  const headers = { authorization: `Bearer ${token}` };
  return Promise.all(
    ids.map((id) => post(`${base}/api/runs`, headers, { agent_code: 'parent', run_id: id, input: id })),
  );
}

function finish(id) {
  ended.add(id);
  const target = targets.get(id);
  return post(target.url, { 'x-a2a-notification-token': target.token }, { task: task(id) });
}

const server = createServer({ keepAliveTimeout: 0 }, async (req, res) => {
  seen.lastRequestAt = Date.now();
  const call = req.method === 'POST' ? await json(req) : undefined;
  res.setHeader('content-type', 'application/json');
  res.end(JSON.stringify(call ? { jsonrpc: '2.0', id: call.id, result: answer(call) } : card()));
}).on('connection', (socket) => {
  seen.connections++;
  socket.on('close', () => seen.connections--);
});
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${server.address().port}`;

process.on('message', async (order) => {
  await Promise.all([order.begin && begin(order.begin), ...(order.finish ?? []).map(finish)]);
  process.send(seen);
});
process.on('disconnect', () => process.exit());
process.send(url);
