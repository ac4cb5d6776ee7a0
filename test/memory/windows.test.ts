import fc from 'fast-check';
import { agent, app, start } from 'refold';
import { expect, test } from 'vitest';
import { packChoice, unpackChoice } from '../../projections/memory/choice.ts';
import { expectRebuildable, openDesk, rememberedIn, textsIn } from './desk.ts';

const shapeOf = ({ messages }) => messages.map(({ role }) => role[0]).join('');

test('by default a model sees the newest turns that fit in LIMIT_MEMORY_TOKENS, and the thread keeps them all', async () => {
  const desk = await openDesk(undefined, { env: { LIMIT_MEMORY_TOKENS: '250' } });
  await desk.say(...[...'abcd'].map((letter) => letter.repeat(300)));
  expect(textsIn(desk.last())).toEqual(['c'.repeat(300), 'Ok.', 'd'.repeat(300)]);
  await desk.say('字'.repeat(300));
  expect(textsIn(desk.last())).toEqual(['字'.repeat(300)]);
  expect(await desk.runtime.messages('t')).toHaveLength(10);
});

test('a large result pushes out calls with their results, and not what was said', async () => {
  const desk = await openDesk({ tokens: 500 }, { tool: { run: () => 'x'.repeat(3000) } });
  await desk.say('I am Ada.', 'pay them');
  expect(shapeOf(desk.last())).toBe('uauatt');
  await desk.say('Who am I?');
  expect(textsIn(desk.last())).toEqual(['I am Ada.', 'Ok.', 'pay them', 'Ok.', 'Who am I?']);
  await expectRebuildable(desk.log);
});

test.each([
  ['none'],
  [{ tokens: 1 }],
  [{ tokens: 90 }],
  [{ messages: 7, tokens: 200 }],
  [{ messages: 7, summarize: true, recall: 2 }],
  [(earlier) => earlier.slice(-2)],
  [(earlier) => earlier.filter(({ toolCalls }) => toolCalls)],
])('%o never parts a call from its result, nor drops the current turn', async (memory) => {
  const desk = await openDesk(memory);
  await desk.say('pay a', 'b', 'pay c', 'pay d');
  for (const request of desk.model.requests) expect(shapeOf(request)).toMatch(/^(u|att|a)+$/);
  for (const { messages } of desk.model.requests) {
    const calls = messages.flatMap(({ toolCalls = [] }) => toolCalls);
    expect(messages.filter(({ role }) => role === 'tool')).toHaveLength(calls.length);
  }
  expect(shapeOf(desk.last())).toMatch(memory === 'none' ? /^uatt$/ : /uatt$/);
  expect(desk.last().userText).toBe('pay d');
  await expectRebuildable(desk.log);
});

test.each([
  ['English', 'My Passport number is X7.', 'What is my passport number?', 'What is the weather?'],
  ['Chinese', '我的护照号码是X7。', '我的护照是什么？', '今天的天气是什么？'],
  ['Japanese', '私のパスポートはX7です。', 'ﾊﾟｽﾎﾟｰﾄの番号は何ですか', '今日の天気は何ですか'],
])('recall finds an old message in %s, and quotes it as data', async (_language, fact, question, chatter) => {
  const desk = await openDesk({ messages: 3, recall: 1 });
  await desk.say(chatter, fact, ...Array(6).fill(chatter), question);
  expect(rememberedIn(desk.last())).toEqual({ recalled: [{ role: 'user', text: fact }] });
  expect(textsIn(desk.last())).toEqual([chatter, 'Ok.', question]);
  expect(desk.last().system).toBe('');
  await desk.say('Zzz');
  expect(rememberedIn(desk.last())).toEqual({});
  await expectRebuildable(desk.log);
});

test("the user's function is asked once for a run, and its choice holds after a restart", async () => {
  const asked = [];
  const memory = (earlier, { question, threadId }) => {
    asked.push([earlier.length, question, threadId]);
    return [...earlier.slice(0, 1), 'Ada likes tea.'];
  };
  const before = await openDesk(memory, { tool: { approval: true } });
  const { id, interrupts } = await before.say('first', 'second', 'pay');
  await before.runtime.stop();
  const after = await openDesk(() => [], { tool: { approval: true }, env: before.env });
  await after.runtime.resume(
    id,
    interrupts.map((each) => ({ interruptId: each.id, status: 'cancelled' })),
  );
  expect(asked).toEqual([
    [0, 'first', 't'],
    [2, 'second', 't'],
    [4, 'pay', 't'],
  ]);
  expect(rememberedIn(after.last())).toEqual({ notes: ['Ada likes tea.'] });
  expect(textsIn(after.last()).slice(0, 2)).toEqual(['first', 'pay']);
  await expectRebuildable(after.log);
});

test.each([
  [() => Promise.reject(new Error('Down.')), 'The memory function threw: Down.'],
  [() => undefined, 'must give a list'],
  [() => [null], 'changed or not of this thread'],
  [([first]) => [{ ...first, content: '[redacted]' }], 'changed or not of this thread'],
  [([first]) => [Object.assign(first, { content: '[redacted]' })], 'threw'],
  [() => ['x'.repeat(70_000)], 'bytes of notes'],
])('a memory function that goes wrong fails the run before any model is called: %#', async (choose, why) => {
  const desk = await openDesk((earlier) => (earlier.length > 0 ? choose(earlier) : []));
  const { error } = await desk.say('secret', 'again');
  expect(error).toEqual({ code: 'memory_error', message: expect.stringContaining(why) });
  expect(desk.model.requests).toHaveLength(1);
});

test('any choice is read back as it was made, and one with a pattern stays small', () => {
  const rising = fc.uniqueArray(fc.integer({ min: 1, max: 60 })).map((list) => list.sort((one, other) => one - other));
  fc.assert(
    fc.property(rising, (sequences) => void expect(unpackChoice(packChoice(sequences))).toEqual(sequences)),
    { seed: 1 },
  );
  const every = (step) => Array.from({ length: 10_000 }, (_, index) => index * step + 1);
  expect(packChoice(every(1)).length).toBeLessThan(30);
  expect(packChoice(every(2)).length).toBeLessThan(200);
});

test.each([
  ['all', "memory: must be 'none', a function"],
  [{ tokens: 0 }, 'memory.tokens'],
  [{ summarise: true }, 'summarise'],
])('the option %o is refused by name', async (memory, why) => {
  await expect(start(app({ agents: [agent({ name: 'a', memory })] }))).rejects.toThrow(why);
});
