import { expect, test } from 'vitest';
import { open, serve } from '../harness/server.ts';
import { ADA, clinic, WORD } from './clinic.ts';

const codeOf = (call) =>
  call.then(
    () => 'accepted',
    ({ code }) => code,
  );
const asAda = { principal: ADA };

test('only the owner, or an admin over them, erases a thread, and may do so twice', async () => {
  const { runtime } = await open(clinic().app);
  for (const threadId of ['t1', 't2']) await runtime.run('doctor', 'Hello', { ...asAda, threadId });
  const outsiders = [
    { ...ADA, id: 'bob' },
    { ...ADA, tenant: 'other' },
    { id: 'root', tenant: 'other', roles: ['admin'] },
  ];
  const refusals = () => Promise.all(outsiders.map((principal) => codeOf(runtime.erase('t1', { principal }))));
  expect(await refusals()).toEqual(Array(3).fill('THREAD_NOT_FOUND'));
  expect(await runtime.messages('t1', asAda)).toHaveLength(2);

  expect([await runtime.erase('t1', asAda), await runtime.erase('t1', asAda)]).toEqual(Array(2).fill({ erased: true }));
  expect(await runtime.erase('t2', { principal: { ...ADA, id: 'root', roles: ['admin'] } })).toEqual({ erased: true });
  expect(await refusals()).toEqual(Array(3).fill('THREAD_NOT_FOUND'));
  for (const id of ['never', '', '\u0000']) expect(await codeOf(runtime.erase(id))).toBe('THREAD_NOT_FOUND');
});

test('what was erased is not found, is in no list, and keeps its id taken', async () => {
  const { runtime, api, token } = await serve(clinic().app);
  const { interrupts } = await runtime.run('doctor', 'prescribe', { ...asAda, threadId: 't1', runId: 'r1' });
  const caller = { token: await token('ada', { tenant: 'acme' }) };
  expect((await api('DELETE', '/api/threads/t1', caller)).body.data).toEqual({ thread_id: 't1', erased: true });
  const post = async (path, body) => (await api('POST', path, { ...caller, body })).status;

  for (const path of ['threads/t1/messages', 'runs/r1', 'runs/r1/steps', 'runs/r1/events', 'runs/r1/stream']) {
    const { status, text } = await api('GET', `/api/${path}`, caller);
    expect([status, text], path).toEqual([404, expect.stringMatching(/(THREAD|RUN)_NOT_FOUND/)]);
  }
  const resume = [{ interruptId: interrupts[0].id, status: 'resolved', payload: { approved: true } }];
  expect([await post('/api/runs/r1/resume', { resume }), await post('/api/runs/r1/cancel', {})]).toEqual([404, 404]);

  const messages = [{ id: 'm1', role: 'user', content: 'Hello' }];
  for (const [threadId, runId] of [
    ['t1', 'r1'],
    ['t1', 'r2'],
    ['t2', 'r1'],
    [undefined, 'r1'],
  ]) {
    expect(
      await post('/api/runs', { agent_code: 'doctor', input: 'prescribe', thread_id: threadId, run_id: runId }),
    ).toBe(409);
    expect(await post('/api/agents/doctor/agui', { threadId, runId, messages })).toBe(409);
  }
  for (const list of ['approvals', 'runs', 'threads']) {
    const { status, text } = await api('GET', `/api/${list}`, caller);
    expect([status, text], list).toEqual([200, expect.not.stringMatching(/"[rt]1"/)]);
  }
});

test('those who follow or await a run that is erased are told that it is gone', async () => {
  const { app, operation } = clinic();
  const { runtime, url, token } = await serve(app, { env: { LIMIT_CANCEL_GRACE_MS: '100' } });
  const awaited = codeOf(runtime.run('doctor', `operate ${WORD}message`, { ...asAda, threadId: 't1', runId: 'r1' }));
  await operation.begun.promise;
  const headers = {
    authorization: `Bearer ${await token('ada', { tenant: 'acme' })}`,
    'content-type': 'application/json',
  };
  const body = JSON.stringify({ threadId: 't1', runId: 'r2', messages: [{ id: 'm2', role: 'user', content: 'And?' }] });
  const attached = await fetch(`${url}/api/runs/r1/stream`, { headers });
  const queued = await fetch(`${url}/api/agents/doctor/agui`, { method: 'POST', headers, body });

  await runtime.erase('t1');
  expect(await awaited).toBe('RUN_NOT_FOUND');
  for (const response of [attached, queued]) {
    const last = (await response.text()).trim().split('\n').at(-1);
    expect(JSON.parse(last.slice('data:'.length))).toMatchObject({ type: 'RUN_ERROR', code: 'RUN_NOT_FOUND' });
  }
});
