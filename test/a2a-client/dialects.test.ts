import { expect, test } from 'vitest';
import { DIALECTS } from '../a2a/desk.ts';
import { openHirer } from './hirer.ts';
import { sdkAgent, works } from './sdk-agent.ts';

function travelAgent(turn) {
  if (turn.text === 'Wait.') return works(turn);
  if (turn.text === 'Oslo') return turn.complete([{ data: { booked: 'Oslo' } }]);
  return turn.status('INPUT_REQUIRED', 'Where to?');
}

test.each([false, true])('an agent of the SDK works, asks and stops in every dialect (push: %s)', async (push) => {
  const peers = {};
  for (const [index, [binding, version]] of DIALECTS.entries()) {
    peers[`peer${index}`] = await sdkAgent(travelAgent, { binding, version, push });
  }
  const hirer = await openHirer(peers);

  for (const [name, peer] of Object.entries(peers)) {
    const asked = await hirer.hire(name, { nights: 2 });
    expect(asked, name).toMatchObject({ interrupts: [{ reason: 'input_required', message: 'Where to?' }] });
    expect(await hirer.answer(asked, 'Oslo'), name).toMatchObject({ status: 'success', output: { booked: 'Oslo' } });
    const [first, second] = peer.turns;
    expect([first.message.parts, second.taskId]).toEqual([[{ data: { nights: 2 } }], first.taskId]);

    const waiting = hirer.hire(name, 'Wait.', { runId: `${name}-waits` });
    await hirer.reach(`${name}-waits`, 'accepted');
    await hirer.runtime.cancel(`${name}-waits`);
    expect((await waiting).status).toBe('cancelled');
    await expect.poll(() => peer.cancelled).toEqual([peer.turns[2].taskId]);
    expect(peer.requests.filter(({ originalUrl }) => originalUrl.endsWith('.json'))).toHaveLength(1);
    expect(peer.turns).toHaveLength(3);
  }
  expect([...new Set(hirer.callbacks)]).toEqual(push ? [202] : []);
});

test('whatever form an outcome has, it becomes a bare result or a reason', async () => {
  const file = { url: 'https://files.example/a.pdf', mediaType: 'application/pdf' };
  const outcomes = {
    message: [(turn) => turn.reply({ text: 'Hello.' }), { output: 'Hello.' }],
    chunks: [
      (turn) => turn.complete([{ text: 'Hel' }, { text: 'lo.' }], [{ text: 'Bye.' }]),
      { output: 'Hello.\n\nBye.' },
    ],
    mixed: [(turn) => turn.complete([{ text: 'See' }, { data: [1] }, file]), { output: ['See', [1], file] }],
    lastWord: [(turn) => turn.status('COMPLETED', 'Done.'), { output: 'Done.' }],
    silent: [(turn) => turn.complete(), { status: 'success', output: null }],
    failed: [(turn) => turn.status('FAILED', 'No seats.'), { error: { message: /Agent peer failed: No seats\./ } }],
    rejected: [(turn) => turn.status('REJECTED'), { error: { message: /Agent peer rejected the task\./ } }],
    cancelled: [(turn) => turn.status('CANCELED'), { error: { message: /Agent peer cancelled the task\./ } }],
  };
  const peer = await sdkAgent((turn) => outcomes[turn.text][0](turn), { push: true });
  const hirer = await openHirer({ peer });
  for (const [name, [, { error, ...expected }]] of Object.entries(outcomes)) {
    const run = await hirer.hire('peer', name, {});
    if (error) expect(run.error.message, name).toMatch(error.message);
    else expect({ status: run.status, output: run.output }, name).toEqual({ status: 'success', ...expected });
  }
});

test('an agent that takes only text gets JSON as text, and is told nothing of the person', async () => {
  const peer = await sdkAgent((turn) => turn.reply({ text: turn.text }), { card: { defaultInputModes: ['text'] } });
  const hirer = await openHirer({ peer });
  const principal = { id: 'ada-lovelace', scopes: ['orders:write'] };
  expect((await hirer.hire('peer', { nights: 2 }, { principal })).output).toBe('{"nights":2}');
  expect(JSON.stringify(peer.requests.map(({ body, headers }) => [body, headers]))).not.toMatch(/lovelace|orders/);
});

test('each question is asked once, also when it is worded as the last or the peer is slow to take an answer', async () => {
  const peer = await sdkAgent(async (turn) => {
    if (peer.turns.length === 1) return turn.status('AUTH_REQUIRED', 'Sign in.');
    if (peer.turns.length === 3) return turn.complete([{ text: turn.text }]);
    // The task still shows the first question to two polls.
    turn.status(undefined);
    const seen = peer.requests.length;
    await expect.poll(() => peer.requests.length).toBeGreaterThan(seen + 1);
    turn.status('AUTH_REQUIRED', 'Sign in.');
  });
  const hirer = await openHirer({ peer });
  const first = await hirer.hire('peer');
  expect(first.interrupts).toMatchObject([{ message: 'Sign in.', question: { reason: 'auth_required' } }]);
  const second = await hirer.answer(first, 'I have.');
  expect(second.interrupts).toMatchObject([{ message: 'Sign in.' }]);
  expect((await hirer.answer(second, undefined, 'cancelled')).output).toBe('No answer will be given.');
  expect(peer.turns).toHaveLength(3);
});

test("a chat's message reaches an agent as its text and files, and other messages as data", async () => {
  const peer = await sdkAgent((turn) => turn.reply({ text: 'Seen.' }));
  const hirer = await openHirer({ peer });
  const picture = { type: 'image', source: { type: 'data', value: 'AAAA', mimeType: 'image/png' } };
  const messages = [{ role: 'user', content: [{ type: 'text', text: 'Look.' }, picture] }];
  await hirer.hire('peer', { messages }, { threadId: 'chat' });
  await hirer.hire('peer', { messages, urgent: true }, {});
  expect(peer.turns.map(({ message }) => message.parts)).toMatchObject([
    [{ text: 'Look.' }, { raw: 'AAAA', mediaType: 'image/png' }],
    [{ data: { urgent: true } }],
  ]);
});

test("an interface in a version that refold speaks comes before a later one, and is sent the card's tenant", async () => {
  const intercept = ({ path, protocol, host }, res, next) => {
    if (!path.endsWith('agent-card.json')) return next();
    const at = (path, protocolVersion) => ({
      url: `${protocol}://${host}${path}`,
      protocolBinding: 'JSONRPC',
      protocolVersion,
    });
    res.json({ supportedInterfaces: [at('/next', '1.1'), { ...at('/a2a', '1.0.1'), tenant: 'acme' }] });
  };
  const peer = await sdkAgent((turn) => turn.reply({ text: 'Booked.' }), { intercept });
  const hirer = await openHirer({ peer });
  expect((await hirer.hire('peer')).output).toBe('Booked.');
  expect(peer.requests.at(-1).body.params.tenant).toBe('acme');
});
