import { randomUUID } from 'node:crypto';
import { expect, onTestFinished, test, vi } from 'vitest';
import { signedHeaders } from '../../gateways/identity/hmac.ts';
import { openHirer } from './hirer.ts';
import { callsOf, sdkAgent, works } from './sdk-agent.ts';

const SECRET = '0123456789abcdef0123456789abcdef';

const ended = (id, text = 'Done.') => ({
  task: { id, contextId: 'c', status: { state: 'TASK_STATE_COMPLETED' }, artifacts: [{ parts: [{ text }] }] },
});

/** A peer that agrees to push and leaves the pushing to the test. Its answer to the send waits for `release`. */
async function openScene(remote = {}) {
  const scene = {};
  const peer = await sdkAgent(works, {
    push: true,
    intercept(req, res, next) {
      if (req.body?.method !== 'SendMessage') return next();
      scene.target = req.body.params.configuration.taskPushNotificationConfig;
      delete req.body.params.configuration.taskPushNotificationConfig;
      const json = res.json.bind(res);
      res.json = (body) => Object.assign(scene, { release: () => json(body), drop: () => res.destroy() });
      next();
    },
  });
  const env = { A2A_AUTH_CREDENTIALS_JSON: JSON.stringify({ peer: SECRET }) };
  const hirer = await openHirer({ peer: { ...peer, remote } }, env);
  const run = hirer.hire('peer');
  await expect.poll(() => scene.release).toBeDefined();
  const { url, token } = scene.target;
  async function post(event, headers = {}, to = url) {
    const all = { 'content-type': 'application/a2a+json', 'a2a-notification-token': token, ...headers };
    const response = await fetch(to, { method: 'POST', headers: all, body: JSON.stringify(event) });
    return [response.status, await response.json()];
  }
  return { ...scene, url, peer, hirer, run, post, taskId: peer.turns[0].taskId };
}

const ACCEPTED = [202, { accepted: true }];

test('a callback that comes before the answer to the send, and twice, resumes the parent once', async () => {
  const { post, taskId, run, release, hirer, peer } = await openScene();
  expect(await Promise.all([post(ended(taskId)), post(ended(taskId))])).toEqual([ACCEPTED, ACCEPTED]);
  expect((await run).output).toBe('Done.');
  release();
  expect(await post(ended(taskId, 'Other.'))).toEqual(ACCEPTED);
  expect((await post({ statusUpdate: { taskId, status: { state: 'TASK_STATE_FAILED' } } }))[0]).toBe(409);
  expect((await hirer.get('/api/runs/peer/trace')).steps).toMatchObject([{ attempt: 1, output: 'Done.' }]);
  expect(callsOf(peer, 'GetTask')).toEqual([]);
});

test('a callback that never comes is made up for by a poll', async () => {
  const { run, release, hirer, peer } = await openScene();
  release();
  await hirer.reach('peer', 'accepted');
  peer.turns[0].complete([{ text: 'Done.' }]);
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 600_000, shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  expect([(await run).output, hirer.callbacks]).toEqual(['Done.', []]);
});

test('any callback names the task, so a send whose answer is lost is not repeated', async () => {
  const { post, taskId, run, drop, peer } = await openScene();
  expect(await post({ statusUpdate: { taskId, status: { state: 'TASK_STATE_WORKING' } } })).toEqual(ACCEPTED);
  peer.turns[0].complete([{ text: 'Done.' }]);
  drop();
  expect((await run).output).toBe('Done.');
  expect([callsOf(peer, 'SendMessage').length, callsOf(peer, 'ListTasks').length]).toEqual([1, 0]);
});

test('a callback with the wrong token, agent, task or body changes nothing', async () => {
  const { post, taskId, run, release, hirer, url } = await openScene();
  release();
  await hirer.reach('peer', 'accepted');
  const wrong = ended(taskId, 'Wrong.');
  const replies = await Promise.all([
    post(wrong, { 'a2a-notification-token': 'guess' }),
    post(wrong, {}, url.replace('hire_peer', 'other')),
    post(wrong, {}, url.replace('tasks/a2a_', 'tasks/')),
    post(wrong, {}, url.replace('dlg_', 'dlg_0')),
    post(wrong, {}, url.replace(/\?.*/, '')),
    post(ended('another', 'Wrong.')),
    ...[null, 'text', {}, { task: {} }, { kind: 'task' }].map((body) => post(body)),
  ]);
  expect(replies.map(([status]) => status)).toEqual([403, 403, 404, 404, 404, 409, 400, 400, 400, 400, 400]);
  await post(ended(taskId));
  expect((await run).output).toBe('Done.');
});

test('a missing, forged, late or replayed signature gets 401 and changes nothing', async () => {
  const { post, taskId, run, release, url } = await openScene({ credential: 'peer', auth: 'hmac' });
  release();
  const { pathname, search } = new URL(url);
  const sign = (event, { secret = SECRET, ageSeconds = 0 } = {}) =>
    signedHeaders(
      { agentCode: 'peer', secret },
      { method: 'POST', path: pathname + search, body: JSON.stringify(event) },
      { timestamp: String(Math.floor(Date.now() / 1000) - ageSeconds), nonce: randomUUID() },
    );
  const [wrong, right] = [ended(taskId, 'Wrong.'), ended(taskId)];
  const failed = [401, { error: 'A2A authentication failed' }];
  for (const headers of [{}, sign(wrong, { secret: 'x'.repeat(32) }), sign(wrong, { ageSeconds: 400 }), sign(right)]) {
    expect(await post(wrong, headers)).toEqual(failed);
  }
  expect((await post(wrong, { ...sign(wrong), 'a2a-notification-token': 'guess' }))[0]).toBe(403);
  const once = sign(right);
  expect([await post(right, once), await post(right, once)]).toEqual([ACCEPTED, failed]);
  expect((await run).output).toBe('Done.');
});
