import { gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { send } from './raw-http.ts';
import { approvalOf, openShop, REFUND, refusal } from './shop.ts';

const invalid = (text) => refusal(400, 'VALIDATION_FAILED', text);
const tooLarge = refusal(413, 'PAYLOAD_TOO_LARGE', 'LIMIT_BODY_BYTES');
const start = (fields) => JSON.stringify({ agent_code: 'echo', input: 'Hello', thread_id: 't', ...fields });
const large = start({ input: 'x'.repeat(50_000) });

test.each([
  ['a bare JSON value', '"hello"', {}, invalid('object or array')],
  ['malformed JSON', '{"agent_code":', {}, invalid('JSON')],
  ['JSON that is no object', '[]', {}, invalid('expected object')],
  ['no body', undefined, {}, invalid('')],
  ['a form', 'agent_code=echo', { 'content-type': 'application/x-www-form-urlencoded' }, invalid('Content-Type')],
  ['JSON sent as text', start(), { 'content-type': 'text/plain' }, invalid('Content-Type')],
  ['an unknown charset', start(), { 'content-type': 'application/json; charset=latin1' }, invalid('charset')],
  ['a broken gzip', start(), { 'content-encoding': 'gzip' }, invalid('body')],
  ['too large a body', large, {}, tooLarge],
  ['a body too large once unzipped', gzipSync(large), { 'content-encoding': 'gzip' }, tooLarge],
  ['too deep a body', `{"input":${'['.repeat(9000)}${']'.repeat(9000)}}`, {}, invalid('LIMIT_JSON_DEPTH')],
  ['no agent', start({ agent_code: undefined }), {}, invalid('agent_code')],
  ['an unknown agent', start({ agent_code: 'nobody' }), {}, refusal(404, 'AGENT_NOT_FOUND', 'nobody')],
  ['an unknown provider', start({ provider: 'nowhere' }), {}, refusal(400, 'PROVIDER_NOT_FOUND', 'nowhere')],
  ['empty input', start({ input: '' }), {}, invalid('input')],
  ['bad messages', start({ input: { messages: [{ role: 'king' }] } }), {}, invalid('input.messages.0.role')],
  ['too long a thread id', start({ thread_id: 't'.repeat(65) }), {}, invalid('thread_id')],
  ['NUL in a run id', start({ run_id: 'a\0' }), {}, invalid('run_id')],
  ['a workflow version', start({ workflow_version: 2 }), {}, invalid('workflow_version')],
  ['a misspelt field', start({ runId: 'once' }), {}, refusal(400, 'VALIDATION_FAILED', 'runId')],
  ['an unknown trigger', start({ trigger_type: 'whim' }), {}, invalid('trigger_type')],
])('a start with %s is refused, and stores nothing', async (_name, body, sent, expected) => {
  const shop = await openShop({ LIMIT_BODY_BYTES: '20000' });
  const ada = await shop.as('ada');
  const headers = { authorization: `Bearer ${ada.token}`, 'content-type': 'application/json', ...sent };
  expect(await send(`${shop.url}/api/runs`, { method: 'POST', headers, body })).toMatchObject(expected);
  expect([await ada.read('/api/runs'), await ada.read('/api/threads')]).toEqual([[], []]);
});

test('the AG-UI route has the same bounds', async () => {
  const ada = await (await openShop({ LIMIT_BODY_BYTES: '20000' })).as('ada');
  expect(await ada.post('/api/agents/echo/agui', { messages: 'x'.repeat(50_000) })).toMatchObject(tooLarge);
});

test('a request with no token is refused before its body has arrived', async () => {
  const { url } = await openShop();
  const request = { method: 'POST', headers: { 'content-type': 'application/json' }, body: '{', unfinished: true };
  expect(await send(`${url}/api/runs`, request)).toMatchObject(refusal(401, 'AUTH_MISSING_TOKEN'));
});

test('a bad answer names its field, and leaves the approval open', async () => {
  const shop = await openShop();
  const ada = await shop.as('ada');
  const run = await ada.run('support');
  const events = await ada.read(`/api/runs/${run.run_id}/events`);
  const [good] = approvalOf(run).resume;
  const badEdit = { approved: true, input: { ...REFUND, amountCents: 'all' } };
  for (const [resume, expected] of [
    [undefined, invalid('resume')],
    [[], invalid('resume')],
    [[null], invalid('resume.0')],
    [[{ status: 'resolved' }], invalid('resume.0.interruptId')],
    [[{ ...good, status: 'approved' }], invalid('resume.0.status')],
    [[{ ...good, payload: { approved: 'yes' } }], invalid('resume.0.payload.approved')],
    [[{ ...good, payload: badEdit }], invalid('resume.0.payload.input.amountCents')],
    [[good, { ...good, interruptId: 'other' }], refusal(404, 'INTERRUPT_NOT_FOUND', 'resume.1')],
  ]) {
    expect(await ada.post(`/api/runs/${run.run_id}/resume`, { resume })).toMatchObject(expected);
  }
  expect(await ada.read(`/api/runs/${run.run_id}/events`)).toEqual(events);
});

test('a bad URL names its cause', async () => {
  const ada = await (await openShop()).as('ada');
  for (const [path, expected] of [
    ['/api/runs/%zz', invalid('path')],
    ['/api/runs?thread_id=%ff', invalid('query')],
    ['/api/runs?thread_id=%00', invalid('thread_id')],
    ['/api/runs?threadId=t', invalid('threadId')],
    ['/api/runs?status=done', invalid('status')],
    ['/api/runs?status=queued&status=running', invalid('status')],
    ['/api/runs?limit=0', invalid('limit')],
    ['/api/runs?limit=1001', invalid('limit')],
    ['/api/threads?limit=many', invalid('limit')],
    ['/api/runs?cursor=nonsense', invalid('cursor')],
    ['/api/runs/r/events?cursor=-1', invalid('cursor')],
    ['/api/runs/%00', refusal(404, 'RUN_NOT_FOUND')],
    ['/api/threads/%00/messages', refusal(404, 'THREAD_NOT_FOUND')],
    ['/api/nothing', refusal(404, 'ROUTE_NOT_FOUND', 'GET /api/nothing')],
    ['/api/runs/r/cancel', refusal(404, 'ROUTE_NOT_FOUND')],
  ]) {
    expect(await ada.get(path), path).toMatchObject(expected);
  }
  expect((await ada.get('/api/runs?limit=0')).body.data).toEqual([{ field: 'limit', reason: expect.any(String) }]);
});
