import { expect, test } from 'vitest';
import { z } from 'zod';
import { ada, answer, openBank, pay } from './bank.ts';

const yes = { approved: true };

async function waiting({ tool = {}, ...rest } = {}, options = ada) {
  const bank = await openBank({ tool: { approval: true, ...tool }, ...rest });
  const run = await bank.ask(options);
  expect(run.status).toBe('waiting_input');
  const reply = (payload, who = options) => bank.runtime.resume(run.id, [answer(run.interrupts[0], payload)], who);
  return { ...bank, run, reply };
}

test('an approval sent twice at once runs the tool once, and names who gave it', async () => {
  const { run, reply, ran, events } = await waiting();
  expect(run.interrupts).toMatchObject([{ reason: 'tool_call', tool: 'bank.pay', input: { amount: 5 } }]);
  expect(ran).toEqual([]);
  expect(await Promise.all([reply(yes), reply(yes)])).toMatchObject([{ output: 'Done.' }, { output: 'Done.' }]);
  expect(ran).toHaveLength(1);
  expect(await events(run.id, 'WaitEnded')).toMatchObject([{ answeredBy: 'ada', decision: 'approved' }]);
  await expect(reply({ approved: false })).rejects.toMatchObject({ code: 'INTERRUPT_ALREADY_RESOLVED' });
});

test('three calls get an answer each, one at a time: yes, no and cancelled', async () => {
  const { run, runtime, reply, ran, told } = await waiting({ turns: [[1, 2, 3].map((amount) => pay({ amount }))] });
  const [, second, third] = run.interrupts;
  expect(await reply(yes)).toMatchObject({ status: 'waiting_input', interrupts: [second, third] });
  const rest = [
    answer(second, { approved: false, reason: 'Too much.' }),
    { interruptId: third.id, status: 'cancelled' },
  ];
  await runtime.resume(run.id, rest, ada);
  expect(ran.map(({ input }) => input)).toEqual([{ amount: 1 }]);
  expect(told()).toMatchObject([
    'paid',
    { error: expect.stringContaining('Too much.') },
    { code: 'approval_cancelled' },
  ]);
});

test('only a plain false from the predicate lets a call through, and a throw refuses it', async () => {
  const approval = async ({ amount }) =>
    amount === 4 ? Promise.reject(new Error('boom')) : [false, true, undefined, 0][amount];
  const { run, ran, endings } = await waiting({
    tool: { approval },
    turns: [[0, 1, 2, 3, 4].map((amount) => pay({ amount }))],
  });
  expect(run.interrupts.map(({ input }) => input.amount)).toEqual([1, 2, 3]);
  expect(ran.map(({ input }) => input.amount)).toEqual([0]);
  expect(await endings(run.id)).toContain('refused:guard_error');
});

test('a generated default runs as it was shown', async () => {
  const input = z.object({ reference: z.string().default(() => crypto.randomUUID()) });
  const { run, reply, ran } = await waiting({ tool: { input } });
  await reply(yes);
  expect(run.interrupts[0].input.reference).toHaveLength(36);
  expect(ran[0].input).toEqual(run.interrupts[0].input);
});

const inCents = { input: z.object({ amount: z.number().transform((n) => n * 100), memo: z.string().optional() }) };

test('an edit is written as the model would write it, and is what runs', async () => {
  const { run, reply, ran } = await waiting({ tool: inCents });
  expect(run.interrupts).toMatchObject([{ input: { amount: 500 }, proposedInput: { amount: 5 } }]);
  await reply({ approved: true, input: { amount: 3 } });
  expect(ran.map(({ input }) => input)).toEqual([{ amount: 300 }]);
});

test('an edit that hands back a transformed amount is not transformed twice', async () => {
  const { run, reply, ran, told } = await waiting({ tool: inCents });
  await reply({ approved: true, input: { ...run.interrupts[0].input, memo: 'Checked.' } });
  expect(ran).toEqual([]);
  expect(told()).toMatchObject([{ code: 'invalid_input' }]);
});

test('a bad answer or edit is sent back, and the approval stays open', async () => {
  const check = (amount) => amount !== 13 || JSON.parse('{');
  const { run, runtime, reply, ran } = await waiting({
    tool: { input: z.object({ amount: z.number().refine(check).default(999) }) },
  });
  for (const [payload, field] of [
    [{ approved: true, input: { amount: 'five' } }, 'payload.input.amount'],
    [{ approved: true, input: { ammount: 1 } }, 'payload.input.ammount'],
    [{ approved: true, input: { amount: 13 } }, 'payload.input'],
    [{ approved: true, inptu: { amount: 1 } }, 'payload'],
    [{ approved: 'yes' }, 'payload.approved'],
    [undefined, 'payload'],
  ]) {
    await expect(reply(payload)).rejects.toMatchObject({
      code: 'VALIDATION_FAILED',
      fields: [{ field: `resume.0.${field}` }],
    });
  }
  expect(await runtime.get(run.id)).toEqual(run);
  expect(ran).toEqual([]);
});

test('the approve hook can deny an edit', async () => {
  const { reply, ran, told } = await waiting({
    agent: { approve: ({ input }) => (input.amount > 5 ? { deny: 'Over.' } : 'allow') },
  });
  await reply({ approved: true, input: { amount: 6 } });
  expect(told()).toMatchObject([{ code: 'denied' }]);
  expect(ran).toEqual([]);
});

test('an approval that has expired, or whose run was cancelled, never runs the tool', async () => {
  const expiring = await openBank({ tool: { approval: true, approvalTimeoutMs: 30 } });
  const { id } = await expiring.ask();
  await expect.poll(async () => (await expiring.runtime.get(id)).status).toBe('success');
  expect(expiring.told()).toMatchObject([{ code: 'approval_expired' }]);
  const [{ waitId }] = await expiring.events(id, 'WaitOpened');
  await expect(expiring.runtime.resume(id, [answer({ id: waitId }, yes)])).rejects.toThrow('has expired');

  const cancelled = await waiting();
  await cancelled.runtime.cancel(cancelled.run.id);
  await expect(cancelled.reply(yes)).rejects.toThrow('ended with its run');
  expect([...expiring.ran, ...cancelled.ran]).toEqual([]);
});

test('with approverScope, another holder in the tenant answers and learns nothing of the run', async () => {
  const holder = (id, tenant = 'acme') => ({ principal: { id, tenant, scopes: ['approve'] } });
  const { run, runtime, reply, ran } = await waiting({ tool: { approverScope: 'approve' } }, holder('ada'));
  await expect(reply(yes)).rejects.toMatchObject({ code: 'AUTH_FORBIDDEN' });
  await expect(reply(yes, holder('eve', 'other'))).rejects.toMatchObject({ code: 'RUN_NOT_FOUND' });
  await expect(reply(yes, { principal: { id: 'bob', tenant: 'acme' } })).rejects.toMatchObject({
    code: 'RUN_NOT_FOUND',
  });
  expect(ran).toEqual([]);
  expect(await reply(yes, holder('bob'))).toEqual({ id: run.id, status: 'success', output: null, interrupts: [] });
  await expect(runtime.get(run.id, holder('bob'))).rejects.toMatchObject({ code: 'RUN_NOT_FOUND' });
  expect(ran).toHaveLength(1);
});

test('a new message on a thread that waits is refused at once', async () => {
  const options = { ...ada, threadId: 't' };
  const { ask, run } = await waiting({}, options);
  await expect(ask(options)).rejects.toThrow(`Resume or cancel run ${run.id} first`);
});
