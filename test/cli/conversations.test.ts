import { expect, test } from 'vitest';
import { EXAMPLE, expectMistake, project, WORKSHOP } from './refold.ts';

test('run prints only the output, and runs lists what it did', async () => {
  const { refold } = project({ 'app.ts': WORKSHOP });
  expect(await refold(['run', 'app.ts', 'leak'])).toMatchObject({ code: 0, stdout: 'Got leaked\n' });
  const { stdout } = await refold(['run', 'app.ts', 'clerk', '{"message":"hi"}', '--json', '--thread', 't']);
  expect(JSON.parse(stdout)).toMatchObject({ status: 'success', output: 'Heard hi', threadId: 't' });
  expect(await refold(['run', 'app.ts', 'fail'])).toEqual({
    code: 1,
    stdout: '',
    stderr: expect.stringMatching(/^refold: Started run (\S+)\.\nrefold: Run \1 failed: .*no luck.*\n$/),
  });

  expect((await refold(['runs', '--limit', '2'])).stdout).toMatch(
    /^RUN .*\n.*dev +failed +unknown +fail\n.*success +unknown +hi\n$/,
  );
  const filtered = await refold(['runs', '--json', '--thread', 't', '--agent', 'clerk', '--status', 'success']);
  expect(JSON.parse(filtered.stdout)).toMatchObject([{ run_id: JSON.parse(stdout).id }]);
  expectMistake(await refold(['show', 'nothing']), /no run "nothing"/);
});

test('a waiting run is picked up by chat, and only a clear answer moves it', async () => {
  const { refold, ledger } = project();
  const chat = (input) => refold(['chat', EXAMPLE, '--thread', 't'], { input });
  const waiting = await refold(['run', EXAMPLE, 'Please refund order 1001', '--thread', 't']);
  expect(waiting).toMatchObject({ code: 3, stdout: '' });
  expect(waiting.stderr).toMatch(/approval of orders.refund {"id":"1001","amountCents":4999}\n.*chat .* --thread t\n$/);
  expectMistake(await refold(['run', EXAMPLE, 'Hello', '--thread', 't']), /Answer it first/);

  const unclear = await chat('\nyes, but only half\nyesterday\nedit {"id":"1001","amountCents":-1}\n');
  expect(unclear).toMatchObject({ code: 3, stdout: expect.stringMatching(/Not accepted: .*amountCents/) });
  expect(ledger()).toEqual([]);

  const lines = ['no, too late', 'Refund order 1001', 'edit {"id":"1001","amountCents":500}', 'I want a refund', 'Y'];
  const { code, stdout } = await chat(`\uFEFF${lines.join('\r\n')}`);
  expect(stdout).toMatch(/denied this call. too late.*→ orders.lookup.*refunded \$5.00.*refunded \$35.00/s);
  expect(code).toBe(0);
  expect(ledger()).toMatchObject([{ amountCents: 500 }, { orderId: '1003', amountCents: 3500 }]);
});

test('no text steers the terminal, hides in a prompt or passes for one', async () => {
  const { refold } = project({ 'app.ts': WORKSHOP });
  const note = '\u001b[2J\u009b\u202e\u200b\u{e0041}\rx\nWaiting for nothing';
  const asked = await refold(['run', 'app.ts', `pay ${note}`, '--thread', 't', '--json']);
  const { id, interrupts } = JSON.parse(asked.stdout);
  expect(interrupts[0].input).toEqual({ note });
  const chat = await refold(['chat', 'app.ts', '--thread', 't'], { input: 'yes\n' });
  expect(chat.stdout.match(/^Waiting for.*/gm)).toEqual([
    String.raw`Waiting for approval of shop.pay {"note":"\u001b[2J\u009b\u202e\u200b\udb40\udc41\rx\nWaiting for nothing"}`,
  ]);
  for (const { stdout, stderr } of [asked, chat, await refold(['show', id]), await refold(['runs'])]) {
    expect(stdout).toContain('\\u001b');
    expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  }
});

test('Ctrl-C cancels the turn, and the chat goes on', async () => {
  const { launch, has } = project({ 'app.ts': WORKSHOP });
  const chat = launch(['chat', 'app.ts', '--json']);
  chat.type('slow');
  await expect.poll(() => has('effects')).toBe(true);
  chat.kill('SIGINT');
  await chat.prints('"cancelled"');
  chat.type('pay 5');
  await chat.prints('Approve?');
  chat.kill('SIGINT');
  await expect.poll(() => chat.seen.stderr.match(/^Cancelled/gm)).toHaveLength(2);
  chat.child.stdin.end('hello\n');
  const { code, stdout } = await chat.exited;
  expect(stdout.match(/(?<="status":")\w+/g)).toEqual(['cancelled', 'cancelled', 'success']);
  expect(code).toBe(0);
});

test('after a kill -9 in a plain tool, run has told its id, chat asks what happened and show tells the story', async () => {
  const { launch, refold, has, lines } = project({ 'app.ts': WORKSHOP });
  const env = { WORKER_LEASE_SECONDS: '1' };
  const killed = launch(['run', 'app.ts', 'slow', '--thread', 't'], env);
  await expect.poll(() => has('effects')).toBe(true);
  const { stdout, stderr } = await killed.kill('SIGKILL');
  const chat = await refold(['chat', 'app.ts', '--thread', 't', '--json'], { env, input: 'yes\ndone receipt 7\n' });
  expect(chat.stderr).toContain('unknown outcome of shop.slow');
  const { id, output } = JSON.parse(chat.stdout);
  expect({ stdout, stderr }).toEqual({ stdout: '', stderr: `refold: Started run ${id}.\n` });
  expect(output).toBe('Got receipt 7');
  expect(lines('effects')).toEqual(['slow']);
  expect((await refold(['show', id])).stdout).toMatch(/call +shop.slow.*takeover.*done by dev.*12 tokens in, 3 out/s);
});

test('beside dev, chat goes on while a call waits for an approver', async () => {
  const { launch, listening, refold } = project({ 'app.ts': WORKSHOP, '.env': 'JWT_SECRET=for-this-test' });
  const { api } = await listening(['dev', 'app.ts']);
  const chat = launch(['chat', 'app.ts', '--thread', 't']);
  chat.type('wire');
  await chat.prints('pending_approval');
  chat.type('hello');
  await chat.prints('Heard hello');
  const token = (await refold(['token', 'grace', '--scope', 'boss'])).stdout.trim();
  const [{ run_id, interrupt_id }] = (await api('GET', '/api/approvals', { token })).body.data;
  const resume = [{ interruptId: interrupt_id, status: 'resolved', payload: { approved: true } }];
  await api('POST', `/api/runs/${run_id}/resume`, { token, body: { resume } });
  await expect
    .poll(async () => (await api('GET', '/api/threads/t/messages')).text, { timeout: 10_000 })
    .toContain('Result: wired');
  expect((await chat.kill('SIGINT')).code).toBe(0);
});

test('chat works through the runs that a stopped server left queued, before it asks for a message', async () => {
  const { refold, listening } = project({ 'app.ts': WORKSHOP });
  const server = await listening(['dev', 'app.ts']);
  for (const input of ['pay rent', 'second']) {
    const body = { agent_code: 'clerk', thread_id: 't', input };
    expect((await server.api('POST', '/api/runs', { body })).status).toBe(202);
  }
  await server.kill('SIGTERM');
  const { code, stdout } = await refold(['chat', 'app.ts', '--thread', 't'], { input: 'no\nthird\n' });
  expect(stdout).toMatch(/denied this call.*Heard second.*Heard third/s);
  expect(code).toBe(0);
});
