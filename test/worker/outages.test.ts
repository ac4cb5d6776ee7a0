import { expect, test } from 'vitest';
import { StoreUnavailable } from '../../commands/ports.ts';
import { desk, newStore, work } from './desk.ts';

/** Does what a client does with a 503. */
async function insist(request) {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof StoreUnavailable)) throw error;
    }
  }
}

/** Plays an approved payment in which one append fails, and gives the number of appends. */
async function payThrough(failing, isWritten) {
  const app = desk({ pay: { approval: true } });
  const worker = await work(app, newStore());
  const { store } = worker.context;
  const { append } = store;
  let appends = 0;
  store.append = async (...parameters) => {
    if (++appends !== failing) return append(...parameters);
    if (isWritten) await append(...parameters);
    throw new StoreUnavailable('The connection broke.');
  };

  await insist(() => worker.ask('run', 'pay 1', { threadId: 'thread' }));
  const { interrupts } = await worker.until('run', 'waiting_input');
  await insist(() => worker.answer('run', interrupts[0], { approved: true }));
  await worker.until('run', 'success');

  const thread = await worker.context.threads.load('thread');
  expect({ failing, calls: app.calls, turns: app.model.requests.length, messages: thread.entries.size }).toEqual({
    failing,
    calls: ['pay 1'],
    turns: 2,
    messages: 4,
  });
  await worker.stop();
  return appends;
}

test.each([
  ['is refused', false],
  ['is written, and its answer lost', true],
])('nothing runs twice and nobody is asked, whichever commit %s', async (_how, isWritten) => {
  const appends = await payThrough(0, isWritten);
  expect(appends).toBeGreaterThan(5);
  for (let failing = 1; failing <= appends; failing += 1) await payThrough(failing, isWritten);
});

test('a run goes on when its verdict is sent again ahead of its claim', async () => {
  const app = desk({ pay: { approval: true } });
  const worker = await work(app, newStore());
  await worker.ask('run', 'pay 1');
  const { interrupts } = await worker.until('run', 'waiting_input');
  const { runs, store } = worker.context;
  const [send, append] = [runs.send.bind(runs), store.append];
  const held = {};
  // The answer, the claim and the verdict share an append, which fails. They come back as answer, verdict, claim.
  store.append = async () => {
    store.append = append;
    runs.send = (id, command) =>
      command.type === 'EndWaits'
        ? send(id, command)
        : new Promise((resolve) => {
            held[command.type] = () => resolve(send(id, command));
          });
    throw new StoreUnavailable('The connection broke.');
  };
  await insist(() => worker.answer('run', interrupts[0], { approved: true }));
  await expect.poll(() => Object.keys(held).sort()).toEqual(['ClaimRun', 'ReviewStep']);
  runs.send = send;
  held.ReviewStep();
  held.ClaimRun();

  await worker.until('run', 'success');
  expect(app.calls).toEqual(['pay 1']);
});

test('a run that was granted its turn while it was being told to wait is not left waiting', async () => {
  const store = newStore();
  const app = desk({ read: {} });
  const dying = await work(app, store, {}, { onlyRuns: new Set() });
  const { runs } = dying.context;
  const send = runs.send.bind(runs);
  // The grant is never passed on, and another process's older answer lands instead.
  runs.send = (id, command) => send(id, command.type === 'TakeTurn' ? { type: 'AwaitTurn' } : command);
  await dying.ask('run', 'read 1', { threadId: 'thread' });
  await dying.stop();

  await (await work(app, store)).until('run', 'success');

  expect(app.calls).toEqual(['read 1']);
});
