import { expect, test } from 'vitest';
import { decide } from './decide.ts';
import { evolve, initial } from './state.ts';

const from = (runId) => ({
  at: '2030-01-01T00:00:00.000Z',
  threadId: 't',
  runId,
  owner: { id: 'ada' },
  agentCode: 'a',
});
const request = (runId, ids, onBusy = 'queue') => ({
  type: 'RequestTurn',
  ...from(runId),
  onBusy,
  maxQueued: 4,
  placement: { branchFrom: null, seen: 0 },
  messages: ids.map((id) => ({ id, role: 'user', content: id })),
});
const end = (runId) => ({ type: 'EndTurn', ...from(runId), messages: [] });
const after = (...commands) =>
  commands.reduce((thread, command) => decide(thread, command).value.reduce(evolve, thread), initial);
const conflict = { ok: false, refusal: { code: 'MESSAGE_CONFLICT' } };

test.each(['queue', 'replace'])(
  'under %s, a second run for the message that is being answered is refused',
  (onBusy) => {
    const thread = after(request('first', ['m']));
    expect(decide(thread, request('second', ['m'], onBusy))).toMatchObject(conflict);
    expect(decide(thread, request('first', ['m'], onBusy))).toEqual({ ok: true, value: [] });
  },
);

test('of two queued runs for one message, only the first gets a turn', () => {
  const [first, second] = [request('first', ['m']), request('second', ['m'])];
  const thread = after(request('busy', ['x']), first, second, end('busy'), first, end('first'));
  expect(decide(thread, second)).toMatchObject(conflict);
});

test('a run that was also sent an earlier message adds only its own', () => {
  const thread = after(request('first', ['m']), end('first'), request('second', ['m', 'n']));
  expect(thread.entries.map(({ message }) => message.id).toArray()).toEqual(['m', 'n']);
});
