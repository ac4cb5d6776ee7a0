import { expect, test } from 'vitest';
import { APP_PRINCIPAL } from '../../aggregates/principal.ts';
import { cancelRun } from '../../commands/cancel-run.ts';
import { desk, gate, newStore, work } from './desk.ts';

test('a tool that ignores a cancel is recorded as unknown, and its late outcome changes nothing else', async () => {
  const { open, opened } = gate();
  const app = desk({ pay: { run: () => opened.then(() => 'paid') } });
  const worker = await work(app, newStore(), { LIMIT_CANCEL_GRACE_MS: '20' });
  await worker.ask('run', 'pay 1');
  await expect.poll(() => app.calls).toHaveLength(1);

  await cancelRun(worker.context, APP_PRINCIPAL, 'run');

  const cancelled = await worker.until('run', 'cancelled');
  const before = await worker.events('run');
  expect(before).toContainEqual(expect.objectContaining({ type: 'StepEnded', status: 'unknown' }));
  open();
  await expect
    .poll(async () => (await worker.events('run')).slice(before.length))
    .toMatchObject([{ type: 'LateOutcomeRecorded', status: 'success', content: { output: 'paid' } }]);
  expect(await worker.get('run')).toEqual(cancelled);
});

test('a run that is cancelled in the backlog never starts, and holds up nobody behind it', async () => {
  const { open, opened } = gate();
  const app = desk({ read: { run: () => opened } });
  const worker = await work(app, newStore(), { LIMIT_RUNS_PER_WORKER: '1' });
  for (const id of ['1', '2', '3']) await worker.ask(id, `read ${id}`);

  expect((await cancelRun(worker.context, APP_PRINCIPAL, '2')).value.status).toBe('cancelled');
  open();

  await worker.until('3', 'success');
  expect(app.calls).toEqual(['read 1', 'read 3']);
});
