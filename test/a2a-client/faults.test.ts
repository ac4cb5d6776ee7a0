import { expect, onTestFinished, test, vi } from 'vitest';
import { initial } from '../../aggregates/delegation/state.ts';
import { createPeers } from '../../gateways/a2a-client/peers.ts';
import { createOutbound } from '../../gateways/outbound/outbound.ts';
import { listener } from '../harness/listener.ts';
import { openHirer } from './hirer.ts';
import { callsOf, sdkAgent, works } from './sdk-agent.ts';

const SECRET = 'the-token-that-the-peer-expects';
const DEADLINE_MS = 600_000;
const CREDENTIALS = { A2A_AUTH_CREDENTIALS_JSON: JSON.stringify({ peer: SECRET }) };

const done = (turn) => turn.complete([{ text: 'Done.' }]);

/** Has `handle` take the JSON-RPC calls of one method, and counts them from 1. */
function on(method, handle) {
  let count = 0;
  return (req, res, next) => (req.body?.method === method ? handle({ req, res, next, count: ++count }) : next());
}

/** The peer acts on the first send, but its answer never arrives. */
const losingAnswer = (afterwards = (res) => res.destroy()) =>
  on('SendMessage', ({ res, next, count }) => {
    if (count === 1) res.json = () => afterwards(res);
    next();
  });

const answering = (result) => ({
  intercept: on('SendMessage', ({ res }) => res.json({ jsonrpc: '2.0', id: 1, result })),
});

const nested = (depth) => (depth === 0 ? 1 : [nested(depth - 1)]);

test('a peer that hangs, answers garbage or sends too much fails only its own delegation, with a reason', async () => {
  const elsewhere = await listener();
  const away = { supportedInterfaces: [{ url: elsewhere.url, protocolBinding: 'JSONRPC', protocolVersion: '1.0' }] };
  const cases = {
    hangs: [{ intercept: on('SendMessage', () => {}) }, /did not finish by.*(did not answer in time|keeps failing)/],
    html: [{ intercept: on('SendMessage', ({ res }) => res.send('<html>')) }, /not valid A2A/],
    noId: [answering({ task: { status: { state: 'TASK_STATE_WORKING' } } }), /not valid A2A: a task's id/],
    noState: [answering({ task: { id: 't', status: { state: 'SLEEPY' } } }), /no state that A2A knows/],
    endless: [answering({ message: { parts: [{ text: 'x'.repeat(60_000) }] } }), /LIMIT_RESPONSE_BYTES/],
    large: [answering({ message: { parts: [{ text: 'x'.repeat(20_000) }] } }), /LIMIT_TOOL_RESULT_BYTES/],
    deep: [answering({ message: { parts: [{ data: nested(65) }] } }), /LIMIT_JSON_DEPTH/],
    bytes: [answering({ message: { parts: [{ raw: { length: 1000 } }] } }), /not valid A2A.*must be base64/],
    denies: [{ intercept: on('SendMessage', ({ res }) => res.status(401).send('Who?')) }, /HTTP 401.*Who\?/],
    noCard: [{ intercept: (_req, res) => res.sendStatus(404) }, /HTTP 404: its card cannot be read/],
    badCard: [{ intercept: (_req, res) => res.json({ supportedInterfaces: 1 }) }, /card is not valid: see supported/],
    grpc: [{ binding: 'GRPC' }, /neither JSON-RPC nor HTTP\+JSON/],
    moved: [{ card: away }, /not a public address/],
    lures: [{ card: away }, /its credential goes only to/],
  };
  const peers = { good: await sdkAgent(done) };
  for (const [name, [options]] of Object.entries(cases)) peers[name] = await sdkAgent(works, options);
  peers.hangs.node = { timeout_ms: 50, deadline_ms: DEADLINE_MS };
  peers.lures.remote = { credential: 'peer' };
  const hirer = await openHirer(peers, {
    ...CREDENTIALS,
    LIMIT_RESPONSE_BYTES: '50000',
    LIMIT_TOOL_RESULT_BYTES: '10000',
  });

  const hanging = hirer.hire('hangs');
  expect((await hirer.hire('good')).output).toBe('Done.');
  await expect.poll(() => peers.hangs.requests.length).toBeGreaterThan(2);
  const others = Object.keys(cases).filter((name) => name !== 'hangs');
  const runs = await Promise.all(others.map((name) => hirer.hire(name)));
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + DEADLINE_MS, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  runs.push(await hanging);
  for (const run of runs)
    expect([run.status, run.error.message], run.id).toEqual(['failed', expect.stringMatching(cases[run.id][1])]);
  expect(elsewhere.requests).toEqual([]);
});

test('a task that was accepted outlasts a bad moment, but not a peer that has forgotten it', async () => {
  const moments = [(res) => res.sendStatus(503), (res) => res.send('<html>'), (res) => res.sendStatus(401)];
  const shaky = await sdkAgent(done, {
    intercept: on('GetTask', ({ res, next, count }) => (moments[count - 1] ?? (() => next()))(res)),
  });
  const forgets = await sdkAgent(works, {
    intercept: on('GetTask', ({ req, next }) => {
      req.body.params.id = 'another';
      next();
    }),
  });
  const hirer = await openHirer({ shaky, forgets });
  const [kept, lost] = await Promise.all([hirer.hire('shaky'), hirer.hire('forgets')]);
  expect([kept.output, callsOf(shaky, 'GetTask').length, shaky.turns.length]).toEqual(['Done.', 4, 1]);
  expect(lost.error.message).toMatch(/does not know the task/);
});

test('a peer that keeps failing is left alone, and its neighbour on the same server is not', async () => {
  const peer = await listener((_request, res) => res.writeHead(500).end());
  const settings = { allow: [], timeoutMs: 60_000, maxBytes: 1000, breaker: { failures: 1, openMs: 1, maxTargets: 9 } };
  const outbound = createOutbound(settings, { clock: { monotonicMs: () => 0 }, timers: { after: () => () => {} } });
  onTestFinished(() => outbound.close());
  const peers = createPeers({ outbound, hideSecrets: (text) => text });
  function send(path) {
    const route = { endpoint: { address: peer.url + path, authType: 'none', vetted: true } };
    return peers.exchange({ ...initial, request: { ...initial.request, route } }, 'send', new AbortController().signal);
  }
  expect([await send('/one'), await send('/one'), await send('/other')]).toMatchObject(
    [/HTTP 500/, /keeps failing/, /HTTP 500/].map((why) => ({ error: expect.stringMatching(why), lasting: false })),
  );
  expect(peer.requests).toHaveLength(2);
});

test('a bearer token goes with each call but not for the card, and is hidden if the peer repeats it', async () => {
  const peer = await sdkAgent((turn) => turn.complete([{ text: peer.requests.at(-1).headers.authorization }]));
  peer.remote = { credential: 'peer' };
  const hirer = await openHirer({ peer }, CREDENTIALS);
  expect((await hirer.hire('peer')).output).toBe('Bearer [hidden]');
  const [forCard, ...others] = peer.requests.map(({ headers }) => headers.authorization);
  expect([forCard, ...new Set(others)]).toEqual([undefined, `Bearer ${SECRET}`]);
});

test('a peer that refuses the callback URL and the context id is asked without them', async () => {
  const intercept = on('SendMessage', ({ req, res, next }) => {
    const { message, configuration } = req.body.params;
    if (!message.contextId && !configuration.taskPushNotificationConfig) return next();
    res.json({ jsonrpc: '2.0', id: req.body.id, error: { code: -32602, message: 'No.' } });
  });
  const peer = await sdkAgent(done, { push: true, intercept });
  const hirer = await openHirer({ peer });
  expect([(await hirer.hire('peer')).output, peer.turns.length, hirer.callbacks]).toEqual(['Done.', 1, []]);
});

test('when the answer to a send is lost, the task is found by its context and not started again', async () => {
  const peer = await sdkAgent(done, { intercept: losingAnswer() });
  const hirer = await openHirer({ peer });
  expect([(await hirer.hire('peer')).output, peer.turns.length]).toEqual(['Done.', 1]);
  expect(callsOf(peer, 'ListTasks')).toHaveLength(1);
});

test('a peer that cannot list gets the same message again', async () => {
  const lose = losingAnswer();
  const cannotList = on('ListTasks', ({ res }) => res.sendStatus(501));
  const peer = await sdkAgent(done, {
    intercept: (req, res, next) => cannotList(req, res, () => lose(req, res, next)),
  });
  const hirer = await openHirer({ peer });
  expect((await hirer.hire('peer')).output).toBe('Done.');
  const [first, second] = callsOf(peer, 'SendMessage').map(({ body }) => body.params.message);
  expect(second).toEqual(first);
});

test('a cancel finds a task whose id was never heard, and starts none where there is none', async () => {
  const held = [];
  const started = await sdkAgent(works, { intercept: losingAnswer((res) => held.push(res)) });
  const unaware = await sdkAgent(works, { intercept: on('SendMessage', ({ res }) => held.push(res)) });
  const hirer = await openHirer({ started, unaware });
  const runs = [hirer.hire('started'), hirer.hire('unaware')];
  await expect.poll(() => held.length).toBe(2);
  await Promise.all([hirer.runtime.cancel('started'), hirer.runtime.cancel('unaware'), ...runs]);
  await Promise.all([hirer.reach('started', 'cancelled'), hirer.reach('unaware', 'cancelled')]);
  for (const res of held) res.destroy();

  await expect.poll(() => started.cancelled).toEqual([started.turns[0].taskId]);
  await expect.poll(() => callsOf(unaware, 'ListTasks').length).toBeGreaterThan(1);
  expect([started, unaware].map((peer) => callsOf(peer, 'SendMessage').length)).toEqual([1, 1]);
});

test('an answer that the peer refuses is asked for again, with the reason', async () => {
  const intercept = on('SendMessage', ({ req, res, next, count }) =>
    count === 2
      ? res.json({ jsonrpc: '2.0', id: req.body.id, error: { code: -32602, message: 'No such city.' } })
      : next(),
  );
  const act = (turn) => (turn.text === 'Oslo' ? done(turn) : turn.status('INPUT_REQUIRED', 'Where to?'));
  const hirer = await openHirer({ peer: await sdkAgent(act, { intercept }) });
  const again = await hirer.answer(await hirer.hire('peer'), 'Olso');
  expect(again.interrupts).toMatchObject([{ message: expect.stringMatching(/Where to\?\n.*not taken.*No such city/) }]);
  expect((await hirer.answer(again, 'Oslo')).output).toBe('Done.');
});

test('A2A_CLIENT_REQUEST_TIMEOUT_SECONDS cuts a request short that its node would wait for', async () => {
  const peer = await sdkAgent(done, { intercept: on('SendMessage', ({ next, count }) => count > 1 && next()) });
  const env = { A2A_CLIENT_REQUEST_TIMEOUT_SECONDS: '0.3', SERVICE_GOVERNANCE_ENABLE: 'false' };
  expect((await (await openHirer({ peer }, env)).hire('peer')).output).toBe('Done.');
});
