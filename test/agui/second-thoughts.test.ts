import { describe, expect, test } from 'vitest';
import { answer } from './client.ts';
import { CONFIRM, openDesk, refusal, user } from './desk.ts';

const turns = (...texts) => texts.flatMap((text) => [`user: ${text}`, `assistant: Re ${text}`]);

const queue = async (desk, input) => {
  const { status, body } = await desk.call('POST', '/api/runs', { agent_code: 'desk', thread_id: 't', input });
  expect(status).toBe(202);
  return body.data.run_id;
};

describe('after a run that acted and then failed', () => {
  async function failedDesk(options = {}) {
    let failures = 2;
    const script = ({ toolResults }) => {
      if (toolResults.length === 0) return { toolCalls: [{ name: 'desk.look', input: { value: 'x' } }] };
      if (failures-- > 0) throw new Error('down');
      return `So: ${toolResults[0].text}`;
    };
    const desk = await openDesk({ script, ...options });
    const client = desk.client();
    await client.type('go', 'u').send({}, 'model_error');
    return { desk, client };
  }

  test.for([{}, { memory: { messages: 1 } }])('the same client goes on from the result, with %o', async (options) => {
    const { desk, client } = await failedDesk(options);
    await client.send({}, 'model_error');
    const { result, runId } = await client.send();
    expect(result).toBe('So: found x');
    expect(desk.ran).toEqual(['look x']);
    expect(client.lines).toEqual(await desk.stored());
    expect((await client.send({ runId })).result).toBe('So: found x');
  });

  test('so does a client that sends the first request again', async () => {
    const { desk } = await failedDesk();
    const again = () => desk.client({ initialMessages: [user('u', 'go')] });
    await again().send({}, 'model_error');
    const client = again();
    expect((await client.send()).result).toBe('So: found x');
    expect(desk.ran).toEqual(['look x']);
    expect(client.lines).toEqual(await desk.stored());
  });

  test('a reload only shows the thread', async () => {
    const { desk } = await failedDesk();
    await desk.client().send();
    expect(await desk.read('/api/runs')).toHaveLength(1);
  });
});

describe('an edit of the message whose approval waits', () => {
  async function waitingDesk() {
    const desk = await openDesk();
    const client = desk.client();
    await client.type('do refund:5', 'u').send({ runId: 'first' }, 'interrupt');
    return {
      desk,
      prompt: client.pendingInterrupts[0],
      editor: desk.client({ initialMessages: [user('u', 'never mind')] }),
    };
  }

  test('cancels that run, so that the old call can no longer be approved', async () => {
    const { desk, prompt, editor } = await waitingDesk();
    await editor.send();
    expect(editor.lines).toEqual(turns('never mind'));
    expect((await desk.call('POST', '/api/runs/first/resume', { resume: [answer(prompt)] })).status).toBe(409);
    expect(desk.ran).toEqual([]);
  });

  test('cannot come with a yes, which would hide what was paid', async () => {
    const { desk, prompt, editor } = await waitingDesk();
    const sent = await desk.post({ messages: editor.messages, resume: [answer(prompt)] });
    expect(sent).toMatchObject(refusal(409, 'MESSAGE_CONFLICT', 'cancelled'));
    await editor.send({ resume: [{ interruptId: prompt.id, status: 'cancelled' }] });
    expect(editor.lines).toEqual(turns('never mind'));
    expect(desk.ran).toEqual([]);
  });
});

test("a second tab catches up with its own user's answer", async () => {
  const desk = await openDesk();
  const [client, tab] = [desk.client(), desk.client()];
  await client.say('do refund:5', {}, 'interrupt');
  await tab.send({}, 'interrupt');
  await client.approve();
  await tab.send({ resume: [{ interruptId: tab.pendingInterrupts[0].id, status: 'cancelled' }] });
  expect(tab.lines).toEqual(client.lines);
  expect(desk.ran).toEqual(['refund 5']);
});

test('moving on from a front-end call cancels its run alone, and not those queued behind it', async () => {
  const desk = await openDesk();
  const client = desk.client();
  await client.say('do confirm', CONFIRM);
  const queued = await queue(desk, 'b');
  await client.say('c');
  await desk.reach(queued, 'success');
  expect((await desk.stored()).slice(-4)).toEqual(turns('b', 'c'));
});

test('under replace, a message that never got its answer still joins the history', async () => {
  let release = null;
  const run = () =>
    new Promise((resolve) => {
      release = resolve;
    });
  const desk = await openDesk({
    onBusy: 'replace',
    tools: { stubborn: { run } },
    env: { LIMIT_CANCEL_GRACE_MS: '60000' },
  });
  await queue(desk, 'do stubborn');
  await expect.poll(() => desk.ran).toEqual(['stubborn']);
  const [middle, last] = [await queue(desk, 'b PAUSE'), await queue(desk, 'c')];
  release('done');
  await desk.reach(last, 'success');
  await desk.reach(middle, 'cancelled');
  expect((await desk.stored()).slice(-3)).toEqual(['user: b PAUSE', ...turns('c')]);
});

test('a reload shows the queued messages, and follows their runs', async () => {
  const desk = await openDesk();
  for (const input of ['a PAUSE', 'b', 'c']) await queue(desk, input);
  const client = desk.client().begin();
  await client.sees('user: c');
  desk.gate.open();
  expect((await client.finish()).result).toBe('Re c');
  expect(client.lines).toEqual(turns('a PAUSE', 'b', 'c'));
});

test('runtime.run resolves as queued when the run ahead stops to ask', async () => {
  const desk = await openDesk();
  const first = desk.runtime.run('desk', 'do slow, refund', { threadId: 't' });
  await expect.poll(() => desk.ran).toEqual(['slow']);
  const second = desk.runtime.run('desk', 'b', { threadId: 't', runId: 'second' });
  await expect.poll(() => desk.runtime.get('second').catch(() => {})).toMatchObject({ status: 'queued' });
  desk.gate.open();
  expect(await Promise.all([first, second])).toMatchObject([{ status: 'waiting_input' }, { status: 'queued' }]);
  await desk.runtime.cancel((await first).id);
  await expect.poll(() => desk.runtime.get('second')).toMatchObject({ output: 'Re b' });
});
