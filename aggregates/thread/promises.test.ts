import fc from 'fast-check';
import { expect, test } from 'vitest';
import { decide, phaseOf, step } from './decide.ts';
import { due } from './due.ts';
import { evolve, initial, lineTo } from './state.ts';

const MAX_QUEUED = 3;
const owner = { id: 'ada', tenant: 'acme' };
const said = (id) => ({ id, role: 'user', content: `written ${id}\u0000\ud83d` });
const from = (runId, who = owner) => ({
  at: '2030-01-01T00:00:00Z',
  threadId: 't1',
  runId,
  owner: who,
  agentCode: 'a',
});

const request = (runId, more = {}) => ({
  type: 'RequestTurn',
  ...from(runId),
  onBusy: 'queue',
  maxQueued: MAX_QUEUED,
  placement: { branchFrom: null, seen: 0 },
  messages: [said(`ask-${runId}`)],
  ...more,
});

const end = (runId) => ({
  type: 'EndTurn',
  ...from(runId),
  messages: [{ id: `reply-${runId}`, role: 'assistant', parts: [{ type: 'text', text: 'written' }] }],
  state: { note: 'written' },
});

const { at } = from('');
const ERASURES = {
  erase: { type: 'EraseThread', at, requestedBy: 'ada' },
  expire: { type: 'ExpireThread', at, before: '2030-01-02T00:00:00Z' },
  expireEarly: { type: 'ExpireThread', at, before: at },
  mark: { type: 'MarkErased', at, unfinishedRuns: [] },
  purge: { type: 'RecordPurge', at },
};

function commandFor(thread, { kind, run, onBusy, who }) {
  if (kind in ERASURES) return ERASURES[kind];
  const runId = `r${run}`;
  if (kind === 'serve' && thread.holder !== null) return end(thread.holder);
  if (kind === 'serve') return request(thread.queue[0]?.runId ?? runId);
  // A client resends what it has asked before, though the runs that carry it may still be queued.
  const asked = [...thread.queue.map((queued) => queued.runId), runId];
  const messages = asked.slice(0, asked.indexOf(runId) + 1).map((id) => said(`ask-${id}`));
  const command = kind === 'end' ? end(runId) : request(runId, { onBusy, messages });
  return thread.status === 'new' ? command : { ...command, owner: who };
}

const TURNS = ['request', 'request', 'request', 'serve', 'serve', 'end'];

const anyMove = (kinds) =>
  fc.record({
    kind: fc.constantFrom(...kinds),
    run: fc.nat(15),
    onBusy: fc.constantFrom('queue', 'queue', 'queue', 'reject', 'replace'),
    who: fc.constantFrom(...Array(8).fill(owner), { id: 'bob', tenant: 'acme' }, { id: 'ada' }),
  });

function forAnyHistory(check, kinds = TURNS) {
  const holds = fc.property(fc.array(fc.noBias(anyMove(kinds)), { maxLength: 40, size: 'max' }), (moves) => {
    let thread = initial;
    const sent = moves.map((move) => {
      const before = thread;
      const command = commandFor(before, move);
      const { value, decision } = step(before, command);
      const events = decision.value ?? [];
      thread = events.reduce(evolve, before);
      return { before, command, value, decision, events, after: thread };
    });
    check({ sent, thread, events: sent.flatMap(({ events }) => events) });
  });
  fc.assert(holds, { seed: 1, numRuns: 80 });
}

const forAnyErasedHistory = (check) => forAnyHistory(check, [...TURNS, ...TURNS, ...Object.keys(ERASURES)]);

const evenIfErased = (check) => {
  forAnyHistory(check);
  forAnyErasedHistory(check);
};

const runsOf = (events, wanted) => events.filter(({ type }) => type === wanted).map(({ runId }) => runId);

test('the histories reach every event, phase, refusal and thing due', () => {
  const reached = new Set();
  forAnyHistory(({ sent }) => {
    for (const { value, decision, events, after } of sent) {
      reached.add(value).add(due(after)?.type);
      reached.add(decision.refusal?.message.match(/is taken|is busy|runs queued/)[0]);
      for (const { type } of events) reached.add(type);
    }
  });
  const events = ['ThreadOpened', 'TurnQueued', 'TurnGranted', 'TurnEnded', 'TurnWithdrawn'];
  const wanted = [...events, 'free', 'busy', 'cancel', 'offer', 'is taken', 'is busy', 'runs queued'];
  expect(wanted.filter((name) => !reached.has(name))).toEqual([]);
});

test('the machine and the fold agree', () => {
  evenIfErased(({ sent }) => expect(sent.map(({ value }) => value)).toEqual(sent.map(({ after }) => phaseOf(after))));
});

test('a command sent again gives no events and no error, at once or later', () => {
  forAnyHistory(({ sent, thread }) => {
    for (const { command, after } of sent.filter(({ events }) => events.length > 0)) {
      for (const state of [after, thread]) {
        // Asking again is how the run that is called up takes its turn.
        const isCalledUp = command.type === 'RequestTurn' && !state.holder && state.queue[0]?.runId === command.runId;
        expect(decide(state, command).value.map(({ type }) => type)).toEqual(isCalledUp ? ['TurnGranted'] : []);
      }
    }
  });
});

test('one run holds the turn at a time, and none holds it twice or after it withdrew', () => {
  evenIfErased(({ events }) => {
    const granted = runsOf(events, 'TurnGranted');
    const turns = events.filter(({ type }) => type === 'TurnGranted' || type === 'TurnEnded');
    const alternating = granted.flatMap((runId) => [`TurnGranted ${runId}`, `TurnEnded ${runId}`]);
    expect(turns.map(({ type, runId }) => `${type} ${runId}`)).toEqual(alternating.slice(0, turns.length));
    const settled = [...granted, ...runsOf(events, 'TurnWithdrawn')];
    expect(new Set(settled).size).toBe(settled.length);
  });
});

test('turns are granted first come, first served, from a bounded queue', () => {
  forAnyHistory(({ sent, events }) => {
    const withdrawn = runsOf(events, 'TurnWithdrawn');
    const asked = events.filter(({ type }) => type === 'TurnQueued' || type === 'TurnGranted');
    const inOrder = [...new Set(asked.map(({ runId }) => runId))].filter((runId) => !withdrawn.includes(runId));
    const granted = runsOf(events, 'TurnGranted');
    expect(granted).toEqual(inOrder.slice(0, granted.length));
    expect(Math.max(...sent.map(({ after }) => after.queue.length))).toBeLessThanOrEqual(MAX_QUEUED);
  });
});

test('the thread holds each message once, on one line, and loses none that a turn brought', () => {
  forAnyHistory(({ sent, thread }) => {
    const brought = sent
      .filter(({ events }) => events.some(({ content }) => content))
      .flatMap(({ command }) => command.messages.map(({ id }) => id));
    expect(lineTo(thread, thread.head).map(({ message }) => message.id)).toEqual([...new Set(brought)]);
    expect(thread.entries.size).toBe(new Set(brought).size);
  });
});

test('a stranger is refused, and learns nothing but that the id is taken', () => {
  forAnyHistory(({ sent }) => {
    for (const { decision } of sent.filter(({ command }) => command.owner.id !== 'ada' || !command.owner.tenant)) {
      expect(decision.refusal.message).toBe('The thread id t1 is taken. Choose another.');
    }
  });
});

test('doing what is due empties the queue, and every queued run gets its turn', () => {
  forAnyHistory(({ thread: reached }) => {
    let thread = reached;
    const events = [];
    for (let left = 20; left > 0 && (due(thread) || thread.holder); left--) {
      const owed = due(thread);
      const isReplaced = thread.holder !== null && thread.queue.some(({ replaces }) => replaces);
      expect(owed?.type === 'cancel' && owed.runId).toBe(isReplaced && thread.holder);
      const { value } = decide(thread, owed?.type === 'offer' ? request(owed.runId) : end(thread.holder));
      events.push(...value);
      thread = value.reduce(evolve, thread);
    }
    expect([thread.holder, thread.queue]).toEqual([null, []]);
    expect(runsOf(events, 'TurnGranted')).toEqual(reached.queue.map(({ runId }) => runId));
  });
});

test('events fold to the same thread after a trip through JSON, with all that was written under `content`', () => {
  evenIfErased(({ events, thread }) => {
    const plain = (state) => ({ ...state, entries: [...state.entries] });
    expect(plain(JSON.parse(JSON.stringify(events)).reduce(evolve, initial))).toEqual(plain(thread));
    expect(JSON.stringify(events.map(({ content: _content, ...facts }) => facts))).not.toContain('written');
  });
});

test('the erased histories reach every step of an erasure, from a free thread and from a busy one', () => {
  const reached = new Set();
  forAnyErasedHistory(({ sent }) => {
    for (const { before, command, events } of sent)
      if (events.length > 0) reached.add(`${command.type} ${phaseOf(before)}`);
  });
  const wanted = [
    'EraseThread free',
    'EraseThread busy',
    'ExpireThread free',
    'MarkErased erasing',
    'RecordPurge erased',
  ];
  expect(wanted.filter((name) => !reached.has(name))).toEqual([]);
});

test('after its tombstone a thread gives no turn, and takes only the rest of its erasure, once and in order', () => {
  forAnyErasedHistory(({ sent }) => {
    const later = sent.filter(({ after }) => after.remains);
    const types = later.flatMap(({ events }) => events.map(({ type }) => type));
    expect(types).toEqual(['ThreadErasureRequested', 'ThreadErased', 'ThreadPurged'].slice(0, types.length));
    for (const { command, decision, after } of later) {
      if (command.type === 'RequestTurn') expect(decision.refusal.code).toBe('THREAD_UNAVAILABLE');
      if (!command.owner) expect(decide(after, command)).toEqual({ ok: true, value: [] });
    }
  });
});

test('an erasure is due until its last event, and names every run of the thread, the one with the turn first', () => {
  forAnyErasedHistory(({ sent }) => {
    for (const { events, before, after } of sent) {
      const last = events.at(-1)?.type;
      if (last === 'ThreadErased') expect(due(after)).toEqual({ type: 'purge', before: after.version });
      if (last === 'ThreadPurged') expect(due(after)).toBeUndefined();
      if (last !== 'ThreadErasureRequested') continue;
      const { runIds } = due(after);
      expect(runIds.toSorted()).toEqual([...before.turns.keys()].sort());
      if (before.holder) expect(runIds[0]).toBe(before.holder);
    }
  });
});

test('a marker gives the same thread and version to a reader that saw all, some or none of what came before', () => {
  forAnyErasedHistory(({ events, thread }) => {
    const marker = events.findIndex(({ type }) => type === 'ThreadErased');
    if (marker === -1) return;
    expect(thread.version).toBe(events.length);
    for (const seen of [0, 1, Math.floor(marker / 2)]) {
      expect([...events.slice(0, seen), ...events.slice(marker)].reduce(evolve, initial)).toEqual(thread);
    }
    expect(JSON.stringify([thread, events.slice(marker)])).not.toContain('written');
  });
});

test('retention erases a thread only if it is old, and no run holds or awaits its turn', () => {
  forAnyErasedHistory(({ sent }) => {
    for (const { before, command, events } of sent.filter(({ command }) => command.type === 'ExpireThread')) {
      const isExpired = command === ERASURES.expire && phaseOf(before) === 'free' && before.queue.length === 0;
      expect(events.map(({ type }) => type)).toEqual(isExpired ? ['ThreadErasureRequested'] : []);
    }
  });
});
