import { expect, test } from 'vitest';
import { StoreUnavailable } from '../../commands/ports.ts';
import { lacks, query, scratchDatabase } from '../harness/databases.ts';
import { open } from '../harness/server.ts';
import { answer } from '../library/bank.ts';
import { desk, gate, NO_TAKEOVER } from '../worker/desk.ts';
import { behindProxy } from './faulty-proxy.ts';
import { insist } from './log-reading.ts';

test.skipIf(lacks('postgres'))(
  'a run waits on one runtime, is answered on another, and pays once through an outage',
  async () => {
    const url = await scratchDatabase('postgres');
    const proxy = await behindProxy(url);
    const bank = gate();
    const { app, calls } = desk({ pay: { approval: true, run: () => bank.opened.then(() => 'paid') } });
    const env = { ...NO_TAKEOVER, EVENT_STORE_URL: proxy.url };
    const [{ runtime: one }, { runtime: other }] = await Promise.all([open(app, { env }), open(app, { env })]);

    const { id, status, interrupts } = await one.run('clerk', 'pay 1', { threadId: 'thread' });
    expect(status).toBe('waiting_input');
    const resuming = insist(() => other.resume(id, [answer(interrupts[0], { approved: true })]));
    await expect.poll(() => calls).toEqual(['pay 1']);

    proxy.refuse(true);
    proxy.dropAll();
    bank.open();
    for (const runtime of [one, other]) await expect(runtime.get(id)).rejects.toThrow(StoreUnavailable);
    proxy.refuse(false);

    await expect
      .poll(() => insist(() => one.get(id)))
      .toMatchObject({ status: 'success', output: expect.stringContaining('paid') });
    expect(await resuming).toMatchObject({ status: 'success' });
    expect(calls).toEqual(['pay 1']);
    expect(await one.messages('thread')).toHaveLength(4);
    await expect.poll(() => query(url, 'SELECT status FROM runs')).toEqual([{ status: 'success' }]);
    await expect.poll(() => query(url, 'SELECT stream FROM refold_due')).toEqual([]);
  },
);
