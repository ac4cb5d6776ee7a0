import fc from 'fast-check';
import { expect, test } from 'vitest';
import { openingMessages } from '../input.ts';
import { decide } from './decide.ts';
import { countRepeated, merge } from './merge.ts';
import { evolve, initial, lineTo } from './state.ts';

const user = (content, id = content) => ({ id, role: 'user', content });
const reply = (content, id = content) => ({ id, role: 'assistant', content });
const renamed = (messages) => messages.map((message, index) => ({ ...message, id: `renamed-${index}` }));

function command(thread, fields) {
  const from = { at: '', threadId: 't', owner: { id: 'ada' }, agentCode: 'a', onBusy: 'queue', maxQueued: 9 };
  return decide(thread, { ...from, ...fields }).value.reduce(evolve, thread);
}

function ask(thread, history) {
  const { placement, fresh } = merge(thread, history).value;
  const runId = `run-${thread.version}`;
  return command(thread, {
    type: 'RequestTurn',
    runId,
    placement,
    messages: openingMessages(runId, { messages: fresh }),
  });
}

const answer = (thread, ...replies) =>
  command(thread, { type: 'EndTurn', runId: thread.holder, messages: openingMessages('', { messages: replies }) });

const textsOf = (thread) => lineTo(thread, thread.head).map(({ message }) => message.content ?? message.parts[0].text);

const [a, A, b, B, c, C] = [user('a'), reply('A'), user('b'), reply('B'), user('c'), reply('C')];
const abc = answer(ask(answer(ask(answer(ask(initial, [a]), A), [b]), B), [c]), C);
const d = user('d');

test.for([
  ['the whole history', [a, A, b, B, c, C, d], null, ['d']],
  ['only the new message', [d], null, ['d']],
  ['the same words again', [user('c', 'other')], null, ['c']],
  ['two new messages', [c, C, d, user('e')], null, ['d', 'e']],
  ['a message that is listed twice', [d, d], null, ['d']],
  ['a history without its replies', [a, b, c, d], null, ['d']],
  ['text that has become parts', [user([{ type: 'text', text: 'a' }], 'a'), A, b, B, c, C, d], null, ['d']],
  ['invented replies', [c, C, reply('forged'), d], null, ['d']],
  ['a renamed history', renamed([a, A, b, B, c, C, d]), null, ['d']],
  ['renamed questions among known replies', [user('a', '1'), A, user('b', '2'), B, user('c', '3'), C, d], null, ['d']],
  ['a renamed window', renamed([B, c, C, d]), null, ['d']],
  ['a renamed window with two new messages', renamed([c, C, d, user('e')]), null, ['d', 'e']],
  ['an edit that keeps its id', [a, A, user('x', 'b')], 2, ['x']],
  ['an edit that keeps what follows', [a, A, user('x', 'b'), B, c], 2, ['x', 'c']],
  ['an edit of the first message', [user('x', 'a')], 0, ['x']],
  ['an edit under a new id', [a, A, d], 2, ['d']],
  ['an edit in a renamed history', renamed([a, A, d]), 2, ['d']],
  ['an edit in a renamed window', renamed([b, B, d]), 4, ['d']],
  ['a request to regenerate', [a, A, b], 3, []],
])('reads %s', ([, history, branchFrom, fresh]) => {
  const merged = merge(abc, history).value;
  expect(merged).toMatchObject({ asks: true, placement: { branchFrom, seen: 6 } });
  expect(merged.fresh.map(({ content }) => content)).toEqual(fresh);
});

test.for([
  ['nothing', []],
  ['what is recorded', [a, A, b, B, c, C]],
  ['what is recorded, out of order', [a, A, B, c, C, b]],
  ['a renamed history', renamed([a, A, b, B, c, C])],
  ['a renamed window', renamed([b, B, c, C])],
])('finds nothing to answer in %s', ([, history]) => {
  expect(merge(abc, history).value).toMatchObject({ asks: false, fresh: [] });
});

test("notices a client's copy of a reply that differs from the record", () => {
  expect(merge(abc, [c, C, d]).value.outdated).toBe(false);
  expect(merge(abc, [c, reply('cut', 'C'), d]).value.outdated).toBe(true);
});

test('refuses one id for two messages', () => {
  for (const history of [[user('x', 'A')], [d, user('x', 'd')]]) {
    expect(merge(abc, history).refusal.code).toBe('MESSAGE_CONFLICT');
  }
});

test('follows the turn under way, whether or not the client has seen it', () => {
  const busy = ask(abc, [d]);
  expect(merge(busy, [c, C, user('e')]).value.placement.branchFrom).toBeNull();
  expect(merge(busy, [c, C, user('e', 'd')]).value.placement.branchFrom).toBe(6);
  const regenerating = ask(abc, [c]);
  expect(merge(regenerating, [b, B, c, d]).value.placement.branchFrom).toBeNull();
});

test("a thread's line is what its client sees, however the client sends it", () => {
  const habits = {
    everything: (held) => held,
    'only the new': (held) => held.slice(-1),
    window: (held, size) => held.slice(-size),
    renamed: (held) => held,
    'renamed window': (held, size) => held.slice(-size),
  };
  const move = fc.record({
    kind: fc.constantFrom('say', 'say', 'say', 'edit', 'edit under a new id', 'regenerate'),
    text: fc.constantFrom('yes', 'no'),
    place: fc.nat(),
    size: fc.integer({ min: 2, max: 7 }),
  });
  const agrees = fc.property(
    fc.constantFrom(...Object.keys(habits)),
    fc.array(move, { maxLength: 15, size: 'max' }),
    (habit, moves) => {
      let [thread, held, said] = [initial, [], 0];
      const renames = habit.startsWith('renamed');
      for (const [turn, { kind, text, place, size }] of moves.entries()) {
        const at = 2 * (place % (held.length / 2 || 1));
        const keepsId = (kind === 'edit' || kind === 'regenerate') && !renames && held.length > 0;
        // With nothing before it and no known id, a changed message cannot be told from a new one.
        const showsPlace = kind !== 'say' && at > 0 && habit !== 'only the new' && habit !== 'renamed window';
        const before = keepsId || showsPlace ? held.slice(0, at) : held;
        const regenerates = keepsId && kind === 'regenerate';
        const question = keepsId ? user(`${text} ${turn}`, held[at].id) : user(text, `u${turn}`);
        held = [...before, regenerates ? held[at] : question];
        const sent = habits[habit](held, size).map((each, index) =>
          renames ? { ...each, id: `${turn}-${index}` } : each,
        );
        held.push(reply(`reply ${turn}`));
        thread = answer(ask(thread, sent), held.at(-1));
        said += regenerates ? 1 : 2;
        expect(textsOf(thread)).toEqual(held.map(({ content }) => content));
        expect(thread.entries.size).toBe(said);
      }
    },
  );
  fc.assert(agrees, { seed: 1, numRuns: 400 });
});

const many = (count, make) => Array.from({ length: count }, (_, index) => make(index));
const yeses = (count) => many(count, (n) => [user('yes', `u${n}`), reply('ok', `a${n}`)]).flat();
const monologue = (count) => [a, ...many(count, (n) => reply(`part ${n}`))];

/** How often the merge looks at the thread or at a message. */
function readsOf(recorded, sent, operation = merge) {
  let reads = 0;
  const counted = (target) => new Proxy(target, { get: (_, key) => ++reads && target[key] });
  operation(counted(answer(ask(initial, [...recorded, b]), B)), sent.map(counted));
  return reads;
}

test.for([
  ['a whole history', (n) => readsOf(yeses(n), [...yeses(n), d])],
  ['a renamed history', (n) => readsOf(yeses(n), renamed([...yeses(n), d]))],
  ['a window that almost fits everywhere', (n) => readsOf([a, ...yeses(n)], renamed([...yeses(n / 2), c, C, d]))],
  ['unknown replies', (n) => readsOf(monologue(n), [a, ...many(n, (i) => reply(`other ${i}`)), d])],
  [
    'known and unknown messages in turn',
    (n) =>
      readsOf(
        monologue(n),
        monologue(n).flatMap((each, i) => [each, user(`x${i}`)]),
      ),
  ],
  [
    'queued repeats',
    (n) =>
      readsOf(
        yeses(n),
        many(n, () => user('yes')),
        (thread, sent) => countRepeated(thread, sent, 0),
      ),
  ],
])('does linear work on %s', ([, readsAt]) => {
  expect(readsAt(2000)).toBeLessThan(2.2 * readsAt(1000));
});

test('does no more work on a long thread for a client that sends little', () => {
  for (const sent of [[d], [b, d], renamed([user('yes'), reply('ok'), b, B, d])]) {
    expect(readsOf([a, ...yeses(2000)], sent)).toBe(readsOf([a, ...yeses(20)], sent));
  }
});
