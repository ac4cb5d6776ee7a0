import { expect, test } from 'vitest';
import { expectMistake, project, WORKSHOP } from './refold.ts';

const APP = WORKSHOP.replace(
  'export default app({',
  `export default app({ release: process.env.RELEASE, on: { runEnded: () => appendFileSync('ended', 'ended\\n') },`,
);

async function served() {
  const here = project({ 'app.ts': APP });
  const json = async (...args) => JSON.parse((await here.refold([...args, '--json'])).stdout);
  const serve = async (RELEASE) => {
    const server = await here.listening(['dev', 'app.ts'], { RELEASE });
    const ask = (run_id, message, more = {}) =>
      server.api('POST', '/api/runs', { body: { agent_code: 'clerk', run_id, input: { message }, ...more } });
    const read = async (id) => (await server.api('GET', `/api/runs/${id}`)).body.data;
    const reach = (id, status) => expect.poll(async () => (await read(id)).status).toBe(status);
    return { ...server, ask, read, reach };
  };
  return { ...here, json, serve };
}

test('a pause lets a running tool finish and holds all else, across a restart, until it is lifted', async () => {
  const { refold, json, serve, write, lines } = await served();
  const first = await serve();
  await first.ask('running', 'slow');
  await expect.poll(() => lines('effects')).toEqual(['slow']);
  expectMistake(await refold(['pause', 'clerc']), /No agent named "clerc".*--force/);
  expect((await refold(['pause', 'clerk', '--reason', 'bad prompt'])).stdout).toContain('refold unpause clerk');
  await first.prints('clerk is paused');
  await first.ask('new', 'slow', { thread_id: 't' });
  await first.ask('dropped', 'slow');
  write('gate', '');
  await first.reach('running', 'queued');
  await first.kill('SIGTERM');

  const second = await serve();
  expect(await json('pause')).toMatchObject([{ agent_code: 'clerk', reason: 'bad prompt' }]);
  expect(await json('cancel', 'dropped')).toMatchObject([{ run_id: 'dropped', status: 'cancelled' }]);
  expect([(await second.read('running')).status, (await second.read('new')).status]).toEqual(['queued', 'queued']);
  expect(lines('effects')).toEqual(['slow']);

  expect((await refold(['unpause', 'clerk'])).stdout).toBe('clerk goes on.\n');
  await second.reach('running', 'success');
  await second.reach('new', 'success');
  expect(lines('effects')).toEqual(['slow', 'slow']);
});

test("cancel takes one release's unfinished runs, and a dry run changes nothing", async () => {
  const { refold, json, serve, lines } = await served();
  const old = await serve('v1');
  await old.ask('kept', 'pay 1');
  await old.reach('kept', 'waiting_input');
  await old.kill('SIGTERM');
  const server = await serve('v2');
  await Promise.all([
    server.ask('done', 'hello'),
    server.ask('waits', 'pay 2', { thread_id: 't' }),
    server.ask('runs', 'slow'),
  ]);
  await Promise.all([
    server.reach('done', 'success'),
    server.reach('waits', 'waiting_input'),
    server.reach('runs', 'running'),
  ]);

  const [dry, listed, none, unsaid, both, mistyped, twice] = await Promise.all([
    json('cancel', '--release', 'v2', '--since', '1h', '--dry-run'),
    json('runs', '--release', 'v1'),
    refold(['cancel', '--before', '1h']),
    refold(['cancel']),
    refold(['cancel', 'kept', '--agent', 'clerk']),
    refold(['cancel', 'kept', 'nope']),
    refold(['cancel', '--tenant', 'a', '--tenant', 'b']),
  ]);
  expect(dry.map(({ run_id }) => run_id).sort()).toEqual(['runs', 'waits']);
  expect(listed).toMatchObject([
    { run_id: 'kept', app_release: 'v1', definition_checksum: expect.stringMatching(/^\w{64}$/) },
  ]);
  expect(none.stdout).toBe('No unfinished run matches.\n');
  expectMistake(unsaid, 'Say which runs');
  expectMistake(both, 'not both');
  expectMistake(mistyped, 'nope');
  expectMistake(twice, 'only once');
  expect((await server.read('waits')).status).toBe('waiting_input');

  expect((await refold(['cancel', '--release', 'v2'])).stdout).toContain('Cancelled 2 runs.');
  await server.reach('waits', 'cancelled');
  await server.reach('runs', 'cancelled');
  expect([(await server.read('kept')).status, (await server.read('done')).status]).toEqual([
    'waiting_input',
    'success',
  ]);
  await expect.poll(() => lines('ended')).toHaveLength(3);
});
