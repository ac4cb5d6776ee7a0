import { app, flow, remote } from 'refold';
import { describe, expect, test } from 'vitest';
import { collect, createDesk, openDesk } from '../a2a/desk.ts';
import { Client } from '../agui/client.ts';
import { lacks, scratchDatabase } from '../harness/databases.ts';
import { serve } from '../harness/server.ts';

const stateOf = ({ status }) => status.state.replace('TASK_STATE_', '');

async function twoNodes() {
  const { open } = createDesk();
  const env = { EVENT_STORE_URL: await scratchDatabase('postgres') };
  return [await open(env), await open(env)];
}

describe.skipIf(lacks('postgres'))('on PostgreSQL alone', () => {
  test('the turns of one thread, and of one task, alternate between two nodes and lose nothing', async () => {
    const nodes = await twoNodes();
    const clients = nodes.map(({ url, ada }) => new Client({ origin: url, agent: 'echo', token: ada, threadId: 't' }));
    const said = ['one', 'two', 'three', 'four', 'five'];
    for (const [turn, text] of said.entries()) {
      clients[turn % 2].setMessages(clients[(turn + 1) % 2].messages);
      await clients[turn % 2].say(text);
    }
    for (const { runtime } of nodes)
      expect((await runtime.messages('t')).map(({ content }) => content)).toEqual(said.flatMap((text) => [text, text]));

    const [here, there] = await Promise.all(nodes.map(({ hire }) => hire('support')));
    const { id } = await here.send('Refund');
    expect(stateOf(await there.send('yes', { taskId: id }))).toBe('INPUT_REQUIRED');
    const done = await here.send('yes', { taskId: id });
    expect([stateOf(done), nodes[0].seen.refunds]).toEqual(['COMPLETED', [5, 900]]);
    expect(await there.get(id)).toEqual(await here.get(id));
  });

  test("a node attaches to, subscribes to and cancels another's runs", async () => {
    const [one, other] = await twoNodes();
    const { seen, ada } = one;
    const starter = new Client({ origin: one.url, agent: 'slow', token: ada }).type('Go').begin({ runId: 'r1' });
    await expect.poll(() => seen.working).toBe(1);
    const watcher = new Client({ origin: other.url, agent: 'slow', token: ada }).watch('r1');
    await watcher.sees('One moment.');
    seen.release();
    await Promise.all([starter.finish(), watcher.finish()]);
    expect(watcher.lines.at(-1)).toBe('assistant: Finished.');

    const { id } = await (await one.hire('slow')).send('Go', {}, { returnImmediately: true });
    await expect.poll(() => seen.working).toBe(2);
    const far = await other.hire('slow');
    const following = far.subscribe(id);
    await following.next();
    await far.cancel(id);
    expect(stateOf((await collect(following)).at(-1).statusUpdate)).toBe('CANCELED');
    expect(seen.stopped).toBe(1);
  });

  test('a callback that reaches another node wakes the parent', async () => {
    const peer = await openDesk({ OUTBOUND_ALLOW: 'loopback' });
    const hiring = app({
      agents: [remote({ name: 'slow', url: `${peer.url}/a2a/agents/slow`, credential: 'peer', auth: 'bearer' })],
      flows: [flow({ name: 'parent', steps: (begin) => begin.agent('ask', { to: 'slow' }) })],
    });
    const env = {
      EVENT_STORE_URL: await scratchDatabase('postgres'),
      A2A_AUTH_CREDENTIALS_JSON: JSON.stringify({ peer: peer.ada }),
    };
    const called = await serve(hiring, { env });
    const caller = await serve(hiring, { env: { ...env, A2A_CALLBACK_BASE_URL: called.url } });
    void caller.runtime.run('parent', 'Go', { runId: 'parent' });
    await expect
      .poll(async () => peer.seen.working && (await called.runtime.get('parent')).status)
      .toBe('waiting_external');
    await caller.runtime.stop();
    const requests = [];
    called.server.on('request', ({ originalUrl, url }) => requests.push(originalUrl ?? url));
    peer.seen.release();
    await expect.poll(() => called.runtime.get('parent')).toMatchObject({ status: 'success', output: 'Finished.' });
    expect(requests).toContainEqual(expect.stringContaining('callback'));
  });
});
