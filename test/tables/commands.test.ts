import { once } from 'node:events';
import { createServer } from 'node:net';
import { expect, onTestFinished, test } from 'vitest';
import { openReadDatabase } from '../../src/adapters/read-model/index.ts';
import { progressOf } from '../../src/cli/commands/rebuild.ts';
import { progressBar } from '../../src/cli/progress.ts';
import { EXAMPLE, expectMistake, project } from '../cli/refold.ts';
import { query } from '../harness/databases.ts';
import { onEach, openTables, openWorld, rowsIn, temporaryPath } from './world.ts';

onEach(['mysql'], (emptyDatabase) => {
  test('refold rebuild makes the tables after one that was killed, and sums up in JSON', async () => {
    const env = { EVENT_STORE_URL: `sqlite:${temporaryPath()}`, READ_MODEL_URL: await emptyDatabase() };
    const world = await openWorld({ url: env.EVENT_STORE_URL });
    await world.calling('r', [['refund', {}]], { threadId: 't' });
    const { launch, refold } = project();
    const killed = launch(['rebuild'], env);
    await killed.prints('Folding');
    await killed.kill('SIGKILL');

    const { code, stdout, stderr } = await refold(['rebuild', '--json'], { env });
    const events = (await world.store.readAll(null, 1000)).length;
    expect({ code, summary: JSON.parse(stdout) }).toEqual({
      code: 0,
      summary: { events, seconds: expect.any(Number) },
    });
    expect(stderr).toMatch(/^Folding: .*\nIndexing: .*\nSwapping: 100%, \d+ events\n$/);
    const database = await openReadDatabase(env.READ_MODEL_URL);
    expect(await rowsIn(database).finally(database.close)).toEqual(await (await openTables(world.store)).dump());
    expect(await query(env.READ_MODEL_URL, "show tables like 'refold%'")).toHaveLength(1);
  });
});

test('a terminal gets one line that is redrawn, and then cleared', () => {
  let shown = '';
  const bar = progressBar({ isTTY: true, write: (text) => (shown += text) });
  bar.show(progressOf({ stage: 'folding', events: 1200, fraction: 0.5, upTo: '2030-01-02T03:04:05.000Z' }));
  bar.clear();
  expect(shown).toBe('\rFolding [##########----------] 50%, 1,200 events, to 2030-01-02T03:04\x1b[K\r\x1b[K');
});

test('while MySQL is down a run finishes with one warning, and commands that need the tables end with one line', async () => {
  // It takes connections and drops them, as a proxy does whose server is gone.
  const gone = createServer((socket) => socket.destroy()).listen(0, '127.0.0.1');
  await once(gone, 'listening');
  onTestFinished(() => void gone.close());
  const env = { READ_MODEL_URL: `mysql://ada:hunter2@127.0.0.1:${gone.address().port}/tables` };
  const { listening, refold } = project();
  const server = await listening(['dev', EXAMPLE], env);
  const post = await fetch(`${server.url}/api/agents/support/agui`, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ threadId: 't', runId: 'r', messages: [{ id: 'm', role: 'user', content: 'Hello' }] }),
  });
  expect(await post.text()).toContain('RUN_FINISHED');
  expect((await fetch(`${server.url}/api/runs`)).status).toBe(503);
  const { code, stderr } = await server.kill('SIGTERM');
  expect({ code, stderr }).toEqual({ code: 0, stderr: expect.stringMatching(/^[^\n]*READ_MODEL_URL[^\n]*\n$/) });
  expect(stderr).not.toMatch(/hunter2|stack/);
  for (const command of ['runs', 'rebuild']) expectMistake(await refold([command], { env }), /READ_MODEL_URL/);
});
