import { expect, test } from 'vitest';
import { ROUTES } from '../../gateways/rest/routes.ts';
import { send } from './raw-http.ts';
import { approvalOf, openShop, REFUND, refusal } from './shop.ts';

const LISTS = ['/api/runs', '/api/threads', '/api/approvals'];
const pathTo = ({ path }, id) => path.replace(':id', id).replace(':agent_code', 'echo');
const ID_ROUTES = ROUTES.filter(({ path }) => path.includes(':id') && !path.startsWith('/api/users'));

test('every route that is not public asks for a token', async () => {
  const { url } = await openShop();
  expect(await send(`${url}/ping`)).toMatchObject({ status: 200, body: { data: { message: 'ping success' } } });
  for (const route of ROUTES.filter((route) => !route.public)) {
    const call = (headers) => send(url + pathTo(route, 'x'), { method: route.method, headers });
    expect(await call({}), route.path).toMatchObject({
      ...refusal(401, 'AUTH_MISSING_TOKEN'),
      headers: { 'www-authenticate': 'Bearer' },
    });
    expect(await call({ authorization: 'Bearer nonsense' }), route.path).toMatchObject({
      ...refusal(401, 'AUTH_INVALID_TOKEN'),
      headers: { 'www-authenticate': 'Bearer error="invalid_token"' },
    });
  }
});

test.each([
  ['another user of the tenant', 'bob', { tenant: 'acme' }],
  ['the same id in another tenant', 'ada', { tenant: 'globex' }],
  ['the same id with no tenant', 'ada', {}],
  ['the same id in another case', 'Ada', { tenant: 'acme' }],
  ["another tenant's admin", 'root', { tenant: 'globex', roles: ['admin'], scopes: ['*'] }],
])('to %s, a run and its thread do not exist', async (_name, user, claims) => {
  const shop = await openShop();
  const [ada, stranger] = [await shop.as('ada', { tenant: 'acme' }), await shop.as(user, claims)];
  const callAll = async (body) => {
    const bodyFor = ({ path }) =>
      ({ feedback: { rating: 'down' }, retry: {}, fork: {}, replay: {} })[path.split('/').at(-1)] ?? body;
    const calls = ID_ROUTES.map((route) => stranger[route.method](pathTo(route, 'same'), bodyFor(route)));
    return (await Promise.all(calls)).map(({ status, body }) => [status, body.code, body.message]);
  };
  const whenAbsent = await callAll(approvalOf({ interrupts: [{ id: 'any' }] }));
  expect(whenAbsent.map(([status]) => status)).toEqual(ID_ROUTES.map(() => 404));

  const run = await ada.run('support', { run_id: 'same', thread_id: 'same' });
  expect(await callAll(approvalOf(run))).toEqual(whenAbsent);
  for (const taken of [{ run_id: 'same' }, { thread_id: 'same' }]) {
    const request = { agent_code: 'support', input: 'Hello', ...taken };
    expect(await stranger.post('/api/runs', request)).toMatchObject({ status: 409 });
  }
  expect(await Promise.all(LISTS.map(stranger.read))).toEqual([[], [], []]);
  expect(await ada.read('/api/runs/same')).toEqual(run);
});

test.each([{ tenant: 'acme' }, {}])('an admin of %j sees the run', async (claims) => {
  const shop = await openShop();
  const run = await (await shop.as('ada', { tenant: 'acme' })).run('support', { thread_id: 't' });
  const admin = await shop.as('root', { ...claims, roles: ['admin'] });
  expect(await admin.read(`/api/runs/${run.run_id}`)).toEqual(run);
  for (const path of [...LISTS, '/api/threads/t/messages']) expect(await admin.read(path), path).toHaveLength(1);
});

test('an approver sees the call and answers it, and learns nothing else of the run', async () => {
  const shop = await openShop();
  const scopes = ['refunds:approve'];
  const ada = await shop.as('ada', { tenant: 'acme', scopes });
  const manager = await shop.as('meg', { tenant: 'acme', scopes });
  const outsider = await shop.as('meg', { tenant: 'globex', scopes });
  const run = await ada.run('managed');
  const resume = `/api/runs/${run.run_id}/resume`;

  expect(await ada.post(resume, approvalOf(run))).toMatchObject(refusal(403, 'AUTH_FORBIDDEN'));
  expect(await outsider.read('/api/approvals')).toEqual([]);
  expect(await outsider.post(resume, approvalOf(run))).toMatchObject(refusal(404, 'RUN_NOT_FOUND'));
  expect(await manager.read('/api/approvals')).toMatchObject([{ run_id: run.run_id, input: REFUND }]);
  expect(await manager.get(`/api/runs/${run.run_id}`)).toMatchObject(refusal(404, 'RUN_NOT_FOUND'));

  await manager.post(resume, approvalOf(run));
  await ada.reach(run.run_id, 'success');
  expect((await manager.post(resume, approvalOf(run))).body.data).toEqual({ run_id: run.run_id, status: 'success' });
  expect(shop.refunds).toEqual([REFUND]);
});

test('no field of the body changes who a run acts as', async () => {
  const ada = await (await openShop()).as('ada');
  const claimed = { tenant: 'acme', roles: ['admin'], scopes: ['*'] };
  const fields = { ...claimed, user_id: 'root', principal: { id: 'root', ...claimed } };
  expect((await ada.post('/api/runs', { agent_code: 'echo', input: 'Hello', ...fields })).status).toBe(400);
  const run = await ada.run('echo', { input: fields });
  const [created] = await ada.read(`/api/runs/${run.run_id}/events`);
  expect(created.data.principal).toEqual({ id: 'ada', roles: [], scopes: [] });
});
