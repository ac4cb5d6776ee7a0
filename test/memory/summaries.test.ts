import { agent, app } from 'refold';
import { expect, test } from 'vitest';
import { Client } from '../agui/client.ts';
import { serve } from '../harness/server.ts';
import { gate, logOf, never } from '../library/bank.ts';
import {
  eventsOf,
  expectRebuildable,
  isSummary,
  listQuestions,
  modelWith,
  openDesk,
  rememberedIn,
  textsIn,
} from './desk.ts';

const MEMORY = { messages: 6, summarize: true };

const summariesIn = async (log) =>
  (await eventsOf(log, 'thread-t')).filter(({ type }) => type === 'SummaryRecorded').map(({ content }) => content.text);

test('each message is summarized once, by a step whose usage is recorded and which nobody hears', async () => {
  const desk = await openDesk(MEMORY);
  await desk.say(...'abcdefg');
  expect(await summariesIn(desk.log)).toEqual(['a,b', 'a,b,c,d']);
  expect(desk.model.requests.filter(isSummary)).toHaveLength(2);
  expect(rememberedIn(desk.last())).toEqual({ summary: 'a,b,c,d' });
  expect(textsIn(desk.last())).toEqual(['e', 'Ok.', 'f', 'Ok.', 'g']);
  const [step] = await desk.events(desk.runs[3].id, 'StepEnded');
  expect(step).toMatchObject({ path: 'teller/summary-1', modelCall: { usage: { inputTokens: 70, outputTokens: 7 } } });
  expect(await desk.runtime.messages('t')).toHaveLength(14);
  await expectRebuildable(desk.log);
});

test.each([
  ['an error', () => Promise.reject(new Error('Down.'))],
  ['no text', () => ' '],
  ['too much text', () => 'x'.repeat(20_000)],
])('after %s the run goes on with its window, and the next one makes up for it', async (_what, fault) => {
  let summarize = fault;
  const desk = await openDesk(MEMORY, { model: modelWith((request) => summarize(request)) });
  expect(await desk.say(...'abcd')).toMatchObject({ status: 'success', output: 'Ok.' });
  expect(desk.last().messages.map(({ text }) => text)).toEqual(['b', 'Ok.', 'c', 'Ok.', 'd']);
  summarize = listQuestions;
  await desk.say('e');
  expect(await summariesIn(desk.log)).toEqual(['a,b,c']);
  await expectRebuildable(desk.log);
});

test('a summary outlives the worker that made it, and a run that is cancelled', async () => {
  const answering = gate();
  const model = modelWith();
  const { doStream } = model;
  model.doStream = (call) => {
    if (call.prompt.at(-1).content[0].text !== 'd') return doStream(call);
    answering.release();
    return never();
  };
  const before = await openDesk(MEMORY, { model });
  await before.say(...'abc');
  const cutOff = before.runtime.run('teller', 'd', { threadId: 't', runId: 'r' });
  await answering.opened;
  await before.runtime.stop();
  await cutOff;
  const after = await openDesk(MEMORY, { model, env: before.env });
  await expect.poll(async () => (await after.events('r', 'StepStarted')).length).toBe(4);
  await after.runtime.cancel('r');
  await after.say('e');
  expect(model.requests.filter(isSummary)).toHaveLength(1);
  expect(rememberedIn(after.last())).toEqual({ summary: 'a,b' });
});

test('a long history is summarized in portions that a model can read, a few in each run', async () => {
  const desk = await openDesk({ tokens: 2000, summarize: true });
  const messages = [...'abcdefg'].flatMap((letter) => [
    { role: 'user', content: `${letter} ${'x'.repeat(letter === 'b' ? 90_000 : 4000)}` },
    { role: 'assistant', content: 'Ok.' },
  ]);
  await desk.say({ messages: [...messages, { role: 'user', content: 'h' }] }, 'i');
  expect((await summariesIn(desk.log)).slice(3)).toEqual(['a,b,c,d', 'a,b,c,d,e', 'a,b,c,d,e,f', 'a,b,c,d,e,f,g']);
  for (const { userText } of desk.model.requests) expect(userText.length).toBeLessThan(6500);
  await expectRebuildable(desk.log);
});

test('a branch has the summaries and recalled messages of its own line only, and erasure takes them all', async () => {
  const model = modelWith();
  const served = await serve(app({ agents: [agent({ name: 'teller', model, memory: { ...MEMORY, recall: 3 } })] }));
  const client = new Client({ origin: served.url, agent: 'teller', token: await served.token('ada'), threadId: 't' });
  for (const question of 'abcdefg') await client.say(question);
  expect(client.lines).toEqual([...'abcdefg'].flatMap((question) => [`user: ${question}`, 'assistant: Ok.']));

  client.setMessages([...client.messages.slice(0, 6), { ...client.messages[6], content: 'w' }]);
  await client.send();
  expect(rememberedIn(model.requests.at(-1))).toEqual({ summary: 'a,b' });
  for (const question of ['x', 'y', 'z', 'a d e w']) await client.say(question);
  expect(rememberedIn(model.requests.at(-1))).toEqual({
    summary: 'a,b,c,w,x,y',
    recalled: ['a', 'w'].map((text) => ({ role: 'user', text })),
  });
  const log = await logOf(served.env);
  await expectRebuildable(log);

  const stored = async () => JSON.stringify(await log.readAll(null, 10_000));
  expect(await stored()).toContain('a,b');
  await served.runtime.erase('t');
  await expect.poll(stored).not.toContain('a,b');
});
