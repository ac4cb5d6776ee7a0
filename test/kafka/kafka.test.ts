import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import kafkajs from 'kafkajs';
import KafkaBroker from 'kafkajs/src/broker/index.js';
import { app, flow } from 'refold';
import { scriptedModel } from 'refold/testing';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { z } from 'zod';
import { APP_PRINCIPAL } from '../../aggregates/principal.ts';
import { StoreUnavailable } from '../../commands/ports.ts';
import { resumeRun } from '../../commands/resume-run.ts';
import { startRun } from '../../commands/start-run.ts';
import { publishEvent } from '../../commands/triggers/publish.ts';
import { TopicWriter } from '../../src/adapters/kafka/producer.ts';
import { startEngine } from '../../src/engine.ts';
import { readSettings } from '../../src/settings.ts';
import { DueIndex } from '../../src/worker/due-index.ts';
import { Worker } from '../../src/worker/worker.ts';
import { project } from '../cli/refold.ts';
import { startMockBroker } from '../harness/kafka-broker.ts';
import { idle, runsIn } from '../triggers/flows.ts';
import { desk, gate, NO_TAKEOVER, newStore, work } from '../worker/desk.ts';
import { lacksKcat, logLines, openBroker, topicsAt } from './cluster.ts';

const SLOW = { timeout: 60_000, interval: 200 };
const LOGGING = { LOG_LEVEL: 'info' };

const event = (payload, id = undefined) => ({
  value: JSON.stringify(payload),
  headers: id === undefined ? {} : { 'Idempotency-Key': id },
});
const inputsOf = async (node, flow) =>
  (await runsIn(node)).filter(({ agentCode }) => agentCode === flow).map(({ content }) => content.input.n);

describe.skipIf(lacksKcat)('Kafka (needs kcat on PATH)', () => {
  let broker = null;
  beforeAll(async () => {
    broker = await openBroker();
  });
  afterAll(() => broker.remove());

  test('an event starts one run of each flow, and what a flow cannot take is set aside with the reason', async () => {
    const { topic, dead, env, send, committed, read } = await topicsAt(broker.address);
    const deep = JSON.parse(`${'['.repeat(65)}${']'.repeat(65)}`);
    const traceparent = `00-${'a'.repeat(32)}-${'b'.repeat(16)}-01`;
    const messages = [
      { value: '{"n":1}', headers: { 'idempotency-key': 'e1', traceparent } },
      event({ n: 1 }, 'e1'),
      event({ n: 2 }),
      event({ n: 2 }),
      { key: 'k', value: '{"n":', headers: { origin: 'helpdesk' } },
      { value: null },
      { value: Buffer.from('{"n":"\xff"}', 'latin1') },
      event(deep),
      event({ n: 'x'.repeat(950_000) }),
      event({ n: 3 }, 'e1'),
      event({ n: 4 }, 'x'.repeat(256)),
      event({ n: 'five' }),
      event({ n: 6 }),
    ];
    await send(messages, topic, kafkajs.CompressionTypes.GZIP);
    const flows = [
      idle('strict', { topic, scopes: ['tickets:write'] }, { input: z.object({ n: z.number() }) }),
      idle('lax', { topic }),
    ];
    const node = await work({ app: app({ flows }) }, newStore(), { ...env, LIMIT_BODY_BYTES: '1000' });
    await expect.poll(() => Promise.all(['strict', 'lax'].map(committed)), SLOW).toEqual([13, 13]);

    expect(await inputsOf(node, 'strict')).toEqual([1, 2, 2, 6]);
    expect(await inputsOf(node, 'lax')).toEqual([1, 2, 2, 'five', 6]);
    const first = (await runsIn(node)).find(({ agentCode }) => agentCode === 'strict');
    expect(first.principal).toEqual({ id: 'refold:trigger:strict', roles: [], scopes: ['tickets:write'] });
    expect(first.publication).toEqual({ topic, eventId: 'e1', publishedBy: 'refold:kafka' });
    expect(first.traceparent).toBe(traceparent);
    await node.until(first.runId, 'success');
    const again = await publishEvent(node.context, { publisher: APP_PRINCIPAL, topic, payload: { n: 1 }, id: 'e1' });
    expect(again.value.runs).toMatchObject([{ created: false }, { created: false }]);

    const letters = read(dead).filter(({ headers }) => headers['refold-flow'] === 'strict');
    const at = Object.fromEntries(letters.map((letter) => [letter.headers['refold-offset'], letter]));
    expect(Object.entries(at).map(([offset, { headers }]) => `${offset} ${headers['refold-reason']}`)).toEqual(
      [/^4 .*JSON/, /^5 .*JSON/, /^6 .*UTF-8/, /^7 .*LIMIT_JSON_DEPTH/, /^8 .*LIMIT_BODY_BYTES/]
        .concat(/^9 .*another payload/, /^10 idempotency-key/, /^11 payload\.n.*flow strict/)
        .map((reason) => expect.stringMatching(reason)),
    );
    expect(at[4]).toMatchObject({
      key: 'k',
      value: '{"n":',
      headers: {
        origin: 'helpdesk',
        'refold-topic': topic,
        'refold-partition': '0',
        'refold-code': 'VALIDATION_FAILED',
      },
    });
    expect(at[8]).toMatchObject({ value: null, headers: { 'refold-omitted-bytes': '950008' } });

    await send([at[11]]);
    await expect.poll(() => committed('lax'), SLOW).toBe(14);
    expect(await inputsOf(node, 'lax')).toHaveLength(5);
  });

  test('no offset is committed before its run or its dead letter is, and a redelivery starts nothing', async () => {
    const { topic, dead, env, send, committed, read } = await topicsAt(broker.address);
    const [store, logged] = [newStore(), logLines()];
    const served = { app: app({ flows: [idle('sort', { topic })] }) };
    const node = await work(served, store, { ...env, ...LOGGING });
    const append = node.context.store.append.bind(node.context.store);
    // The run is recorded, and the answer lost.
    const outage = vi.spyOn(node.context.store, 'append').mockImplementation(async (stream, ...rest) => {
      const appended = await append(stream, ...rest);
      if (stream.startsWith('run-')) throw new StoreUnavailable('Down.');
      return appended;
    });
    const blind = vi.spyOn(node.context.runs, 'load').mockRejectedValue(new StoreUnavailable('Down.'));
    const refusing = vi.spyOn(TopicWriter.prototype, 'write').mockRejectedValue(new Error('Not allowed.'));
    onTestFinished(() => refusing.mockRestore());
    await send([event({ n: 1 }), { value: 'poison' }, event({ n: 2 })]);

    await expect.poll(() => blind.mock.calls.length, SLOW).toBeGreaterThan(0);
    // The node stays in its group while it waits.
    const beats = vi.spyOn(KafkaBroker.prototype, 'heartbeat');
    onTestFinished(() => beats.mockRestore());
    await expect
      .poll(() => beats.mock.calls.filter(([{ groupId }]) => groupId.endsWith(topic)).length)
      .toBeGreaterThan(1);
    expect([await committed('sort'), read(dead), await runsIn(node)]).toEqual([0, [], []]);
    expect(logged('partition waits')).toMatchObject([{ topic, reason: 'Down.' }]);
    blind.mockRestore();
    const lettersTried = () => refusing.mock.calls.filter(([[{ value }]]) => String(value) === 'poison').length;
    await expect.poll(lettersTried, SLOW).toBeGreaterThan(1);
    outage.mockRestore();
    expect(await inputsOf(node, 'sort')).toEqual([1]);
    await node.stop(5000);
    expect(await committed('sort')).toBeLessThanOrEqual(1);

    // A group that knows no offset is given every message again.
    refusing.mockRestore();
    const next = await work(served, store, { ...env, KAFKA_TRIGGER_GROUP_PREFIX: topic });
    await expect.poll(() => inputsOf(next, 'sort'), SLOW).toEqual([1, 2]);
    expect(read(dead)[0].value).toBe('poison');
  });

  test('a flow that is behind leaves its events in Kafka, and one that is deployed later misses none', async () => {
    const { topic, env, send, committed } = await topicsAt(broker.address);
    const [store, held] = [newStore(), gate()];
    const model = scriptedModel(() => held.opened.then(() => 'Done.'));
    const slow = flow({ name: 'slow', on: { topic }, prompt: '{{ input.n }}', model });
    const numbers = [...Array(12).keys()];
    await send(numbers.map((n) => event({ n })));
    const old = await work({ app: app({ flows: [slow] }) }, store, { ...env, LIMIT_RUNS_PER_WORKER: '2' });
    await expect.poll(() => old.queue.depth(), SLOW).toBeGreaterThanOrEqual(2);

    const fresh = await work({ app: app({ flows: [idle('audit', { topic })] }) }, store, env);
    await expect.poll(() => inputsOf(fresh, 'audit'), SLOW).toEqual(numbers);
    expect((await inputsOf(old, 'slow')).length).toBeLessThan(8);
    held.open();
    await expect.poll(() => committed('slow'), SLOW).toBe(12);
    expect(await inputsOf(old, 'slow')).toEqual(numbers);
  });

  test('notices go from the log through the topics, and spread the runs over the workers', async () => {
    const { execute, resume, env, send, read } = await topicsAt(broker.address);
    const [store, logged] = [newStore(), logLines()];
    const starts = vi.spyOn(Worker.prototype, 'start');
    onTestFinished(() => starts.mockRestore());
    const relays = starts.mock.contexts;
    const desks = [0, 1].map(() => desk({ look: {}, pay: { approval: true } }));
    const noScan = vi.spyOn(DueIndex.prototype, 'entries').mockImplementation(async function* () {});
    onTestFinished(() => noScan.mockRestore());
    const workers = await Promise.all(desks.map((each) => work(each, store, { ...env, ...LOGGING, ...NO_TAKEOVER })));
    const settings = readSettings({ ...env, EVENT_STORE_URL: `sqlite:${store}`, LOG_LEVEL: 'silent' });
    const api = await startEngine(desks[0].app, { ...settings, role: 'api' });
    onTestFinished(() => api.stop());
    const ask = (runId, input) => startRun(api.context, { principal: APP_PRINCIPAL, agentCode: 'clerk', runId, input });
    const halves = (topic) => logged('Joined').filter((line) => line.topic === topic && line.partitions.length === 2);
    await expect.poll(() => Math.min(halves(execute).length, halves(resume).length), SLOW).toBeGreaterThan(1);
    await expect.poll(() => relays.filter((worker) => worker.notices.relay).length, SLOW).toBe(2);

    await send([{ value: 'nonsense' }, { value: '{"run_id":"nobody"}' }], execute);
    const ids = [...Array(16).keys()].map((n) => `run-${n}`);
    for (const id of ids) await ask(id, `look ${id}`);
    for (const id of ids) await workers[0].until(id, 'success');
    expect(read(execute).map(({ key }) => key)).toEqual(expect.arrayContaining(ids));
    expect(desks.flatMap(({ calls }) => calls)).toHaveLength(16);
    for (const { calls } of desks) expect(calls).not.toEqual([]);

    await ask('paying', 'pay 1');
    const { interrupts } = await workers[0].until('paying', 'waiting_input');
    const answer = { waitId: interrupts[0].id, resolution: 'resolved', payload: { approved: true } };
    await resumeRun(api.context, APP_PRINCIPAL, 'paying', [answer]);
    await workers[0].until('paying', 'success');
    expect(read(resume)).toContainEqual({ key: 'paying', value: '{"run_id":"paying"}', headers: {} });
  });

  test('the example in docs/kafka.md is served while Kafka is silent, catches up, and stops without it', async () => {
    const own = await startMockBroker();
    onTestFinished(own.remove);
    const page = readFileSync('docs/kafka.md', 'utf8');
    const produce = /^echo .*/m.exec(page)[0].replace('127.0.0.1:9092', own.address);
    execFileSync('sh', ['-c', produce]);
    own.pause();
    const { listening } = project({ 'app.ts': /```ts\n(.*?)```/s.exec(page)[1] });
    const server = await listening(['dev', 'app.ts'], { KAFKA_BOOTSTRAP_SERVERS: own.address });
    const ended = async () => (await server.api('GET', '/api/runs')).text.match(/"status":"success"/g)?.length;
    await server.api('POST', '/api/events/tickets.created', { body: { text: 'Over HTTP.' } });
    await expect.poll(ended, SLOW).toBe(1);
    own.resume();
    await expect.poll(ended, SLOW).toBe(2);

    execFileSync('sh', ['-c', `${produce.replace('The site is down.', 'Down. '.repeat(50))} -z snappy`]);
    await server.prints('Snappy compression not implemented');
    own.pause();
    const { code, stderr } = await server.kill('SIGTERM');
    expect(code).toBe(0);
    expect(stderr).not.toContain('ran out');
    expect(stderr.match(/Snappy/g)).toHaveLength(1);
  });
});
