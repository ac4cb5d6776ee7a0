import { expect, test } from 'vitest';
import { token } from '../harness/server.ts';
import { WORDS } from './provider.ts';
import { ADMIN, CUSTOMER, openShop } from './shop.ts';

const APPROVED = { approved: true };
const NO_TAKEOVER = { WORKER_LEASE_SECONDS: '3600' };

const ofType = (events, wanted) => events.filter(({ type }) => type === wanted);

/** Freezes one server at a point in a plain refund, until another has taken the run over. */
async function frozenAt(point) {
  const shop = await openShop();
  const frozen = await shop.start();
  await frozen.ask('run', 'Refund A');
  const approval = await frozen.question('run', 'tool_call');
  frozen.arm(point, 'SIGSTOP');
  const approving = frozen.answer('run', approval, APPROVED);
  await expect.poll(frozen.hasSprung).toBe(true);
  const other = await shop.start();
  const doubt = await other.question('run', 'tool_outcome_unknown');
  const thaw = async () => {
    frozen.signal('SIGCONT');
    expect((await approving).status).toBe(200);
  };
  return { shop, frozen, other, doubt, thaw };
}

test('a worker that wakes after its lease does not begin the tool that it was about to', async () => {
  const { shop, frozen, other, doubt, thaw } = await frozenAt('after run WaitEnded #1');
  const before = shop.events('run');

  await thaw();
  expect(await frozen.signal('SIGTERM')).toBe(0);

  expect(shop.ledger('refund', 'A')).toEqual([]);
  expect(shop.events('run')).toEqual(before);
  await other.answer('run', doubt, { action: 'retry' }, ADMIN);
  await other.until('run', 'success');
  expect(shop.ledger('payment', 'A')).toMatchObject([{ pid: other.pid }]);
});

test('the outcome from a worker that wakes after its lease is kept, and advances nothing', async () => {
  const { shop, frozen, doubt, thaw } = await frozenAt('after the payment #1');
  const before = shop.events('run');

  await thaw();

  await expect
    .poll(() => shop.events('run').slice(before.length))
    .toMatchObject([{ type: 'LateOutcomeRecorded', status: 'success' }]);
  expect(await frozen.question('run', 'tool_outcome_unknown')).toEqual(doubt);
  await frozen.answer('run', doubt, { action: 'done', result: { refunded: 'A' } }, ADMIN);
  expect((await frozen.until('run', 'success')).output).toBe(WORDS.refunded);
  expect(shop.ledger('payment', 'A')).toHaveLength(1);
});

test("two live servers leave each other's runs alone, and can answer and cancel them", async () => {
  const shop = await openShop({ env: { WORKER_LEASE_SECONDS: '4' } });
  const [one, two] = await Promise.all([shop.start(), shop.start()]);
  const release = shop.hold('A');
  shop.hold('B');
  await Promise.all([one.ask('a', 'Refund A'), two.ask('b', 'Find B')]);
  const beats = () => shop.query('SELECT min(count) AS least FROM heartbeats')[0].least;
  const moreThanALease = beats() + 16;
  await expect.poll(beats, { interval: 200 }).toBeGreaterThan(moreThanALease);

  expect(shop.ledger('lookup', 'A')).toMatchObject([{ pid: one.pid }]);
  expect(shop.ledger('lookup', 'B')).toMatchObject([{ pid: two.pid }]);

  await one.api('POST', '/api/runs/b/cancel', { token: CUSTOMER });
  await two.until('b', 'cancelled');
  expect(ofType(shop.events('b'), 'RunClaimed')).toHaveLength(1);

  release();
  const approval = await two.question('a', 'tool_call');
  const answers = await Promise.all([one, two].map((server) => server.answer('a', approval, APPROVED)));
  expect(answers.map(({ status }) => status)).toEqual([200, 200]);
  await one.until('a', 'success');
  expect(shop.ledger('refund', 'A')).toHaveLength(1);
});

test('a server that is told to stop finishes its tool, and the next goes on without waiting for a lease', async () => {
  const shop = await openShop({ env: NO_TAKEOVER });
  const leaving = await shop.start();
  await leaving.ask('run', 'Refund A');
  const approval = await leaving.question('run', 'tool_call');
  const release = shop.hold('A');
  await leaving.answer('run', approval, APPROVED);
  await expect.poll(() => shop.ledger('refund', 'A')).toHaveLength(1);

  leaving.signal('SIGTERM');
  await expect.poll(() => leaving.api('GET', '/ping').then(({ status }) => status, String)).not.toBe(200);
  release();
  expect(await leaving.exited).toBe(0);

  expect((await (await shop.start()).until('run', 'success')).output).toBe(WORDS.refunded);
  expect(shop.ledger('refund', 'A')).toHaveLength(1);
});

test('turns that were queued at a kill are taken in order', async () => {
  const shop = await openShop();
  const killed = await shop.start();
  const release = shop.hold('A');
  for (const order of ['A', 'B', 'C']) await killed.ask(order, `Find ${order}`, { thread_id: 'thread' });
  await killed.signal('SIGKILL');
  release();

  const next = await shop.start();
  await next.until('C', 'success');

  const { body } = await next.api('GET', '/api/threads/thread/messages', { token: CUSTOMER });
  expect(body.data.map(({ content }) => content)).toEqual(
    ['A', 'B', 'C'].flatMap((order) => [`Find ${order}`, WORDS.looking, expect.stringContaining(order), WORDS.found]),
  );
});

/** Starts a server whenever one dies, until the run has ended. Gives the survivor and the number of deaths. */
async function outlive(shop, first, runId, onDeath = () => {}) {
  expect(await first.exited).toBe('SIGKILL');
  for (let deaths = 1; deaths <= 8; deaths += 1) {
    const server = await shop.start();
    let isDead = false;
    server.exited.then(() => {
      isDead = true;
    });
    await expect.poll(() => isDead || shop.events(runId).at(-1).type === 'RunEnded').toBe(true);
    if (!isDead) return { server, deaths };
    onDeath(deaths + 1);
  }
  throw new Error('The run is still killing its workers.');
}

test('a run that kills its worker is tried alone after two crashes and failed after five, and the others finish', async () => {
  const shop = await openShop();
  const first = await shop.start();
  const innocent = ['slow-1', 'slow-2'];
  const releases = innocent.map((order) => shop.hold(order));
  for (const order of innocent) await first.ask(order, `Find ${order}`);
  await expect.poll(() => innocent.flatMap((order) => shop.ledger('lookup', order))).toHaveLength(2);
  await first.ask('poison', 'Find poison').catch(() => {});

  const { server, deaths } = await outlive(shop, first, 'poison', (soFar) => {
    if (soFar === 2) for (const release of releases) release();
  });

  expect(deaths).toBe(5);
  expect(await server.get('poison')).toMatchObject({ status: 'failed', error_code: 'crashed' });
  expect(shop.ledger('lookup', 'poison').map(({ beside }) => beside)).toEqual([2, expect.any(Number), 0, 0, 0]);
  for (const order of innocent) await server.until(order, 'success');
});

test('a run whose instructions function kills its worker is failed too', async () => {
  const shop = await openShop();
  const first = await shop.start();
  await first.ask('poison', 'Find A', { thread_id: 'thread', as: await token('poison') }).catch(() => {});

  const { server } = await outlive(shop, first, 'poison');

  expect(await server.get('poison')).toMatchObject({ status: 'failed', error_code: 'crashed' });
});
