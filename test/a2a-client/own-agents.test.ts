import { agent, app, remote, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { createLoopback, LOCAL_BASE } from '../../gateways/a2a-client/loopback.ts';
import { answer, Client } from '../agui/client.ts';
import { serve, token } from '../harness/server.ts';
import { hiring, openHirer } from './hirer.ts';

const SECRET = '0123456789abcdef0123456789abcdef';

function createPayer(options = {}) {
  const paid = [];
  const pay = tool({
    input: z.object({ cents: z.number() }),
    approval: true,
    run: ({ cents }, { principal, runId }) => paid.push({ cents, by: principal.id, runId }),
    ...options,
  });
  const payer = agent({
    name: 'payer',
    instructions: 'Pay.',
    services: [service({ name: 'bank', tools: { pay } })],
    model: scriptedModel([{ toolCalls: [{ name: 'bank.pay', input: { cents: 900 } }] }, 'Paid.']),
  });
  return { paid, payer, office: app({ agents: [payer], flows: [hiring('payer')] }) };
}

test("a child's approval is answered in the parent's stream after a restart, and the same task pays once", async () => {
  const { paid, office } = createPayer();
  const before = await serve(office);
  const ada = await token('ada');
  const client = new Client({ origin: before.url, agent: 'hire_payer', token: ada });
  await client.type('Pay.').runAgent({ runId: 'parent' });
  const [asked] = client.pendingInterrupts;
  expect(asked).toMatchObject({ reason: 'tool_call', metadata: { tool: 'bank.pay', input: { cents: 900 } } });
  await before.runtime.stop();

  const after = await serve(office, { env: before.env });
  client.url = client.url.replace(before.url, after.url);
  await client.runAgent({ resume: [answer(asked)] });
  expect(await after.runtime.get('parent')).toMatchObject({ status: 'success', output: 'Paid.' });
  const { delegations } = (await after.api('GET', '/api/runs/parent/trace', { token: ada })).body.data;
  expect(paid).toEqual([{ cents: 900, by: 'ada', runId: delegations[0].a2a_task_id }]);
});

test('another refold is called with signatures, acts for the person, and calls back signed', async () => {
  const { paid, payer } = createPayer({ scopes: ['pay'] });
  const env = { A2A_AUTH_CREDENTIALS_JSON: JSON.stringify({ shared: SECRET }) };
  const caller = remote({ name: 'hire_bank', url: 'http://127.0.0.1/unused', credential: 'shared', trusted: true });
  const theirs = await serve(app({ agents: [payer, caller] }), {
    env: { ...env, REFOLD_SECRET: 'a-secret-that-the-other-server-does-not-know', OUTBOUND_ALLOW: 'loopback' },
  });
  const hirer = await openHirer(
    { bank: { url: `${theirs.url}/a2a/agents/payer`, remote: { credential: 'shared' } } },
    env,
  );
  const asked = await hirer.hire('bank', 'Pay.', { principal: { id: 'ada', scopes: ['pay'] } });
  const ended = await hirer.runtime.resume(asked.id, [answer(asked.interrupts[0])], { principal: { id: 'ada' } });
  expect([ended.output, paid]).toMatchObject(['Paid.', [{ cents: 900, by: 'ada' }]]);
  await expect.poll(() => [...new Set(hirer.callbacks)]).toEqual([202]);
});

test('the loopback listener answers only the process that opened it', async () => {
  const loopback = createLoopback(async () => (_req, res) => res.end('Hello.'), fetch);
  onTestFinished(() => loopback.close());
  const own = await loopback.fetch(`${LOCAL_BASE}/a2a/agents/payer`);
  expect([await own.text(), (await fetch(own.url)).status]).toEqual(['Hello.', 404]);
});
