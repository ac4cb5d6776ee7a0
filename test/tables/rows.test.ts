import { expect, test } from 'vitest';
import { interruptRow, messageRow, runRow, stepRows } from '../../projections/tables/index.ts';
import { openTables, openWorld, person } from './world.ts';

const pick = (rows, ...names) => rows.map((row) => names.map((name) => row[name]));

test('a refund that was edited and approved shows in every table, as it does when read by id', async () => {
  const world = await openWorld();
  const { dump } = await openTables(world.store);
  const principal = person('ada', { tenant: 'acme' });
  await world.start('r', { principal, threadId: 't', input: 'Refund 7' });
  await world.reply('r', [['refund', { amount: 500 }]], { inputTokens: 10, outputTokens: 3 });
  const waitId = (await world.review('r', 'main/call-1')).openWaits.first();
  expect((await dump()).interrupts).toMatchObject([{ status: 'open', decision: null, finished_at: null }]);

  const payload = { approved: true, input: { amount: 50 } };
  await world.answer('r', waitId, payload, principal);
  await world.review('r', 'main/call-1');
  await world.report('r', 'main/call-1', { status: 'success', output: { refunded: 50 } });
  await world.reply('r', 'Refunded.', { inputTokens: 20, outputTokens: 0 });
  expect((await dump()).runs).toMatchObject([{ status: 'running', output: null, finished_at: null }]);

  await world.close('r');
  const rows = await dump();
  expect(rows.runs).toMatchObject([
    { thread_id: 't', status: 'success', input: 'Refund 7', output: 'Refunded.', input_tokens: 30, output_tokens: 3 },
  ]);
  expect(pick(rows.run_steps, 'step_key', 'step_type', 'model', 'output_tokens', 'input', 'output')).toEqual([
    ['main', 'agent_loop', null, null, null, 'Refunded.'],
    ['main/call-1', 'tool', null, null, { amount: 50 }, { refunded: 50 }],
    ['main/turn-1', 'model', 'large', 3, null, ''],
    ['main/turn-2', 'model', 'large', 0, null, 'Refunded.'],
  ]);
  expect(rows.run_steps[1]).toMatchObject({ latency_ms: 10, tool_call_id: 'c1', idempotency_key: expect.any(String) });
  expect(rows.interrupts).toMatchObject([
    { tool: 'orders.refund', status: 'resolved', decision: 'approved', answered_by: 'ada', input: { amount: 500 } },
  ]);
  expect(rows.interrupts[0].payload).toEqual(payload);
  expect(rows.threads).toMatchObject([{ thread_id: 't', agent_code: 'support', message_count: 4 }]);
  expect(pick(rows.messages, 'parent_sequence', 'role', 'content', 'failed')).toEqual([
    [null, 'user', 'Refund 7', null],
    [1, 'assistant', '', null],
    [2, 'tool', '{"refunded":50}', false],
    [3, 'assistant', 'Refunded.', null],
  ]);
  for (const row of Object.values(rows).flat()) expect(row).toMatchObject({ user_id: 'ada', tenant: 'acme' });

  const run = await world.load('r');
  const thread = await world.context.threads.load('t');
  expect(rows.runs).toEqual([runRow(run)]);
  expect(rows.run_steps.toSorted((one, other) => one.sequence - other.sequence)).toEqual(stepRows(run));
  expect(rows.interrupts).toEqual([interruptRow(run, run.waits.get(waitId))]);
  expect(rows.messages).toEqual(thread.entries.toArray().map((entry) => messageRow('t', thread.owner, entry)));
});

test('each attempt has a row, a retry delay is no interrupt, and unreported tokens are null', async () => {
  const world = await openWorld();
  const { dump } = await openTables(world.store);
  await world.start('r');
  await world.review('r', 'main');
  const error = { code: 'model_error', message: 'Overloaded.' };
  await world.report('r', 'main/turn-1', { status: 'failed', error, retry: { afterMs: 1 } });
  const attempts = async () => pick((await dump()).run_steps.slice(1), 'attempt', 'status', 'error_code', 'latency_ms');
  expect(await attempts()).toEqual([
    [1, 'failed', 'model_error', 10],
    [2, 'waiting', null, null],
  ]);

  await world.send('r', { type: 'EndWaits', answers: [] });
  await world.claim('r');
  await world.claim('r');
  await world.reply('r', 'Hi.');
  expect(await attempts()).toEqual([
    [1, 'failed', 'model_error', 10],
    [2, 'interrupted', 'interrupted', null],
    [3, 'success', null, 10],
  ]);
  expect(await dump()).toMatchObject({ interrupts: [], runs: [{ input_tokens: null, output_tokens: null }] });
});

test('an outcome that a person gave does not look like a second execution', async () => {
  const world = await openWorld();
  await world.calling('r', [['ship', {}]]);
  await world.claim('r');
  const run = await world.review('r', 'main/call-1');
  await world.answer('r', run.openWaits.first(), { action: 'done', result: 'Shipped.' });
  const rows = await (await openTables(world.store)).dump();
  expect(rows.run_steps.filter((row) => row.step_type === 'tool')).toMatchObject([
    { status: 'interrupted', started_at: expect.any(String), output: null },
    { status: 'success', started_at: null, output: 'Shipped.' },
  ]);
  expect(rows.interrupts).toMatchObject([{ reason: 'tool_outcome_unknown', decision: 'done', answered_by: 'root' }]);
});

test('a cancelled run abandons its interrupts, and an alias makes no row', async () => {
  const world = await openWorld();
  await world.calling('r', [['refund', {}]]);
  await world.cancel('r');
  await world.send('other', { type: 'AliasRun', runId: 'other', aliasOf: 'r', owner: { id: 'ada' }, traceId: 'x' });
  expect(await (await openTables(world.store)).dump()).toMatchObject({
    runs: [{ run_id: 'r', status: 'cancelled', error_code: 'cancelled', error_message: 'Stopped.' }],
    interrupts: [{ status: 'abandoned' }],
    threads: [],
  });
});

test('a message in parts has its text in content and its attachments in parts', async () => {
  const world = await openWorld();
  const image = { type: 'image', source: { type: 'data', value: 'AAAA', mimeType: 'image/png' } };
  const parts = [{ type: 'text', text: 'Look' }, image];
  await world.start('r', { threadId: 't', input: { messages: [{ role: 'user', content: parts }] } });
  expect((await (await openTables(world.store)).dump()).messages).toMatchObject([{ content: 'Look', parts }]);
});

test('tables hold NUL and lone surrogates as U+FFFD, and a read by id keeps them', async () => {
  const world = await openWorld();
  const harmless = "😀 \\u0000 \\ud800 '); drop table runs; --";
  const hostile = `a\0 \ud800 \udfff \\\0 ${harmless}`;
  const stored = `a\uFFFD \uFFFD \uFFFD \\\uFFFD ${harmless}`;
  const run = await world.calling('r', [['refund', { [hostile]: [hostile] }]], { threadId: 't', input: hostile });
  expect(await (await openTables(world.store)).dump()).toMatchObject({
    runs: [{ input: stored }],
    messages: [{ content: stored }],
    interrupts: [{ input: { [stored]: [stored] } }],
  });
  expect(runRow(run).input).toBe(hostile);
});
