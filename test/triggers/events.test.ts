import { app, flow, service, tool } from 'refold';
import { expect, test, vi } from 'vitest';
import { z } from 'zod';
import { openingMessages } from '../../aggregates/input.ts';
import { APP_PRINCIPAL } from '../../aggregates/principal.ts';
import { StoreUnavailable } from '../../commands/ports.ts';
import { publishEvent } from '../../commands/triggers/publish.ts';
import { open, serve } from '../harness/server.ts';
import { newStore, work } from '../worker/desk.ts';
import { idle, runsIn } from './flows.ts';

const topic = 'tickets.created';
const PUBLISHER = { scopes: ['event:publish'] };
const twoFlows = (more = {}) =>
  app({ flows: [idle('sort', { topic }, more), idle('audit', { topic }), idle('other', { topic: 'tickets' })] });

const publish = ({ context }, payload, id = 'e1') =>
  publishEvent(context, { publisher: APP_PRINCIPAL, topic, payload, id });

async function desk(served = twoFlows(), env = {}) {
  const server = await serve(served, { env });
  const as = async (user, claims = {}) => {
    const token = await server.token(user, claims);
    return {
      get: (path) => server.api('GET', path, { token }),
      post: (path, body) => server.api('POST', path, { token, body }),
      publish: (body, id = undefined, to = topic) =>
        server.api('POST', `/api/events/${to}`, { token, body, headers: id ? { 'idempotency-key': id } : {} }),
    };
  };
  return { ...server, as, admin: await as('root', { roles: ['admin'] }) };
}

const idsOf = ({ body }) => body.data.runs.map(({ run_id }) => run_id);

test('an event starts one run of each subscriber, however often and by whomever it is sent', async () => {
  const { as, admin, runtime } = await desk();
  const helpdesk = await as('helpdesk', PUBLISHER);
  const first = await helpdesk.publish({ n: 1, text: 'Help' }, 'e1');
  expect(first).toMatchObject({
    status: 202,
    body: { data: { event_id: 'e1', runs: [{ agent_code: 'audit' }, { agent_code: 'sort' }] } },
  });
  const again = await admin.publish({ text: 'Help', n: 1 }, 'e1');
  expect([again.status, idsOf(again)]).toEqual([200, idsOf(first)]);
  const { runs } = await runtime.publish(topic, { n: 1, text: 'Help' }, { id: 'e1' });
  expect(runs.map(({ id }) => id)).toEqual(idsOf(first));
  expect(await helpdesk.publish({ n: 2 }, 'e1')).toMatchObject({
    status: 409,
    body: { code: 'IDEMPOTENCY_KEY_REUSED' },
  });

  const row = { trigger_type: 'event', topic, event_id: 'e1', published_by: 'helpdesk', input: { n: 1, text: 'Help' } };
  await expect.poll(async () => (await admin.get('/api/runs?status=success')).body.data).toMatchObject([row, row]);
});

test('events with no id are all new, and one that no flow subscribes to starts nothing', async () => {
  const { admin } = await desk();
  const answers = [await admin.publish({}), await admin.publish({})];
  expect(new Set(answers.flatMap(idsOf)).size).toBe(4);
  expect(idsOf(await admin.publish({}, answers[0].body.data.event_id))).toEqual(idsOf(answers[0]));
  expect(await admin.publish({}, 'e1', 'nothing')).toMatchObject({ status: 200, body: { data: { runs: [] } } });
  expect(await admin.publish({}, 'e1', 'a%20b')).toMatchObject({ status: 400, body: { data: [{ field: 'topic' }] } });
});

test.each(['true', 'false'])('a member may not publish, with RBAC_ENABLE=%s', async (RBAC_ENABLE) => {
  const { as, runtime } = await desk(twoFlows(), { RBAC_ENABLE });
  const { status, body } = await (await as('bob', { scopes: ['orders:write'] })).publish({});
  expect([status, body.message]).toEqual([403, expect.stringContaining('event:publish')]);
  await expect(runtime.publish(topic, {}, { principal: { id: 'bob' } })).rejects.toMatchObject({
    code: 'AUTH_FORBIDDEN',
  });
});

test("an event's id and its runs belong to the publisher's tenant, and only admins see them", async () => {
  const { as } = await desk();
  const acme = await as('helpdesk', { ...PUBLISHER, tenant: 'acme' });
  const [runId] = idsOf(await acme.publish({ n: 1 }, 'e1'));
  expect((await (await as('helpdesk', { ...PUBLISHER, tenant: 'globex' })).publish({ n: 2 }, 'e1')).status).toBe(202);
  const admins = await Promise.all(['acme', 'globex'].map((tenant) => as('boss', { roles: ['admin'], tenant })));
  const answers = await Promise.all([acme, ...admins].map((who) => who.get(`/api/runs/${runId}`)));
  expect(answers.map(({ status }) => status)).toEqual([404, 200, 404]);
});

test('nobody can take the id of a triggered run first', async () => {
  const { admin } = await desk();
  for (const kind of ['event', 'tick']) {
    const { body } = await admin.post('/api/runs', { agent_code: 'sort', run_id: `${kind}-${'a'.repeat(48)}` });
    expect(body.code).toBe('INVALID_ID');
  }
});

function payouts(scopes, options = {}) {
  const paidAs = [];
  const pay = tool({
    input: z.object({}),
    scopes: ['bank:pay'],
    ...options,
    run: (_input, { principal }) => paidAs.push(principal),
  });
  const nodes = [{ key: 'pay', type: 'tool', config: { server_code: 'bank', tool_name: 'pay', input: {} } }];
  const payout = flow({ name: 'payout', on: { topic, scopes }, graph: { entry_node: 'pay', nodes, edges: [] } });
  return { paidAs, app: app({ services: [service({ name: 'bank', tools: { pay } })], flows: [payout] }) };
}

test.each([
  [['bank:pay'], 'success', [{ id: 'refold:trigger:payout', roles: [], scopes: ['bank:pay'], attributes: {} }]],
  [[], 'failed', []],
])("a run holds the scopes %j of its flow, and none of its publisher's", async (scopes, status, paidAs) => {
  const bank = payouts(scopes);
  const { runtime } = await open(bank.app);
  const { runs } = await runtime.publish(topic, {});
  await expect.poll(() => runtime.get(runs[0].id)).toMatchObject({ status });
  expect(bank.paidAs).toEqual(paidAs);
});

test('a holder of the approverScope answers, unless they published the event', async () => {
  const bank = payouts(['bank:pay'], { approval: true, approverScope: 'bank:approve' });
  const { as, runtime } = await desk(bank.app);
  const eve = await as('eve', { roles: ['admin'], scopes: ['bank:approve'] });
  const ada = await as('ada', { scopes: ['bank:approve'] });
  const [runId] = idsOf(await eve.publish({}));
  await expect.poll(async () => (await ada.get('/api/approvals')).body.data).toHaveLength(1);
  const [{ id: interruptId }] = (await runtime.get(runId)).interrupts;
  const approve = (who) =>
    who.post(`/api/runs/${runId}/resume`, {
      resume: [{ interruptId, status: 'resolved', payload: { approved: true } }],
    });
  expect((await approve(eve)).status).toBe(403);
  expect((await approve(ada)).status).toBe(200);
  await expect.poll(() => bank.paidAs).toHaveLength(1);
});

test('a payload that one subscriber cannot take starts no run of any', async () => {
  const engine = await work({ app: twoFlows({ input: z.object({ text: z.string() }) }) }, newStore());
  expect((await publish(engine, { text: 7 })).refusal.message).toMatch(/^payload\.text: .*flow sort/);
  expect(await runsIn(engine)).toEqual([]);
  expect((await publish(engine, { text: 'seven' })).value.runs).toHaveLength(2);
});

test('a payload is data, even where it has a list named messages', async () => {
  const payload = { ticket: 7, messages: [null, { from: 'ada' }] };
  const engine = await work({ app: twoFlows() }, newStore());
  const [{ run }] = (await publish(engine, payload)).value.runs;
  await engine.until(run.id, 'success');
  expect(run.flowInput).toEqual(payload);
  expect(openingMessages(run.id, run.input)).toMatchObject([{ role: 'user', content: JSON.stringify(payload) }]);
});

test('a failure between two subscribers is not acknowledged, and redelivery to another process heals it', async () => {
  const store = newStore();
  const first = await work({ app: twoFlows() }, store);
  const append = first.context.store.append.bind(first.context.store);
  vi.spyOn(first.context.store, 'append').mockImplementation((stream, version, events) =>
    events[0].event.agentCode === 'sort'
      ? Promise.reject(new StoreUnavailable('Down.'))
      : append(stream, version, events),
  );
  await expect(publish(first, { n: 1 })).rejects.toThrow('Down.');
  await first.stop();

  const second = await work({ app: twoFlows() }, store);
  expect((await publish(second, { n: 2 })).refusal.code).toBe('IDEMPOTENCY_KEY_REUSED');
  expect((await publish(second, { n: 1 })).value.runs).toMatchObject([{ created: false }, { created: true }]);
  expect((await runsIn(second)).map(({ agentCode }) => agentCode)).toEqual(['audit', 'sort']);
});

test('of two payloads that race under one id in two processes, every subscriber gets the same', async () => {
  const store = newStore();
  const engines = [await work({ app: twoFlows() }, store), await work({ app: twoFlows() }, store)];
  for (const id of ['a', 'b', 'c', 'd']) {
    const answers = await Promise.all([0, 1, 2, 3].map((n) => publish(engines[n % 2], { n: n >> 1 }, id)));
    const runs = (await runsIn(engines[0])).filter(({ publication }) => publication.eventId === id);
    const { n: winner } = runs[0].content.input;
    expect(runs.map(({ content }) => content.input)).toEqual([{ n: winner }, { n: winner }]);
    expect(answers.map(({ ok }) => ok)).toEqual([0, 0, 1, 1].map((n) => n === winner));
  }
});

test('an event whose runs were erased starts no second run', async () => {
  const engine = await work({ app: twoFlows() }, newStore(), { RETENTION_DAYS: '0.000001' });
  await publish(engine, { text: 'A secret' });
  await expect.poll(() => runsIn(engine)).toEqual([]);
  expect((await publish(engine, { text: 'A secret' })).value.runs).toMatchObject([
    { created: false },
    { created: false },
  ]);
  expect(JSON.stringify(await engine.log.readAll(null, 1000))).not.toContain('secret');
});
