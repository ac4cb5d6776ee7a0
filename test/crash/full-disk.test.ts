import { execFileSync } from 'node:child_process';
import { expect, test } from 'vitest';
import { WORDS } from './provider.ts';
import { openShop } from './shop.ts';

const limitFiles = ({ pid }, bytes) => execFileSync('prlimit', [`--pid=${pid}`, `--fsize=${bytes}:`]);

// Only Linux can change the limits of a process that is running.
test.runIf(process.platform === 'linux')(
  'a full disk refuses new work with 503, and the outcome in hand is recorded once there is room',
  async () => {
    const shop = await openShop();
    const server = await shop.start();
    await server.ask('run', 'Refund A');
    const approval = await server.question('run', 'tool_call');
    const release = shop.hold('A');
    await server.answer('run', approval, { approved: true });
    await expect.poll(() => shop.ledger('refund', 'A')).toHaveLength(1);

    // The ledger fits under this, and no page of a database does.
    limitFiles(server, 4096);
    release();
    await expect.poll(server.output).toContain('The event store is unavailable. Trying again.');
    const refused = await server.ask('refused', 'Find B');

    expect(refused).toMatchObject({ status: 503, body: { code: 'SERVICE_UNAVAILABLE' } });
    expect(refused.body.message).toContain('disk is full');
    expect(shop.ledger('payment', 'A')).toHaveLength(1);
    expect((await server.get('run')).status).toBe('running');

    limitFiles(server, 'unlimited');

    expect((await server.until('run', 'success')).output).toBe(WORDS.refunded);
    expect(shop.ledger('refund', 'A')).toHaveLength(1);
    expect(shop.events('refused')).toEqual([]);
    expect((await server.ask('refused', 'Find B')).status).toBe(202);
    await server.until('refused', 'success');
    expect(shop.query('PRAGMA integrity_check')).toEqual([{ integrity_check: 'ok' }]);
  },
);
