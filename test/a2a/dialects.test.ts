import { agent, flow } from 'refold';
import { scriptedModel } from 'refold/testing';
import { describe, expect, test } from 'vitest';
import { carrying, collect, DIALECTS, messageOf, openDesk, questionsOf } from './desk.ts';

const errorOf = (promise) =>
  promise.then(
    () => 'no error',
    (error) => error.name,
  );

describe.each(DIALECTS)('the official client over %s %s', (...dialect) => {
  test('sends, gets and streams', async () => {
    const desk = await openDesk();
    const echo = await desk.hire('echo', dialect);
    const message = messageOf('Grüße 🙂');
    const task = await echo.post(message);
    expect(task).toMatchObject({
      status: { state: 'TASK_STATE_COMPLETED', timestamp: expect.stringMatching(/Z$/) },
      artifacts: [{ parts: [{ text: 'Grüße 🙂' }] }],
      history: [{ ...message, taskId: task.id, contextId: task.contextId }],
    });
    expect(await echo.get(task.id)).toEqual(task);
    expect(await echo.post(message)).toEqual(task);
    expect(await errorOf(echo.post({ ...message, parts: [{ text: 'Other' }] }))).toBe('RequestMalformedError');

    const events = await collect(echo.stream('one two three', { contextId: task.contextId }));
    expect(events[0].task.contextId).toBe(task.contextId);
    const chunks = events.flatMap(({ artifactUpdate }) => artifactUpdate ?? []);
    expect(chunks.map(({ artifact }) => artifact.parts[0].text).join('')).toBe('one two three');
    expect([chunks[0].append ?? false, chunks.at(-1).lastChunk]).toEqual([false, true]);
    expect(events.at(-1).statusUpdate.status.state).toBe('TASK_STATE_COMPLETED');
    expect(await desk.runtime.messages(task.contextId)).toHaveLength(4);

    expect(await errorOf(echo.get('nothing'))).toBe('TaskNotFoundError');
    expect(await errorOf(echo.send('Hi', { taskId: 'mine' }))).toBe('TaskNotFoundError');
    expect(await errorOf(echo.cancel(task.id))).toBe('TaskNotCancelableError');
    expect(await errorOf(echo.send('More', { taskId: task.id }))).toBe('UnsupportedOperationError');
    expect(await errorOf(collect(echo.subscribe(task.id)))).toBe('UnsupportedOperationError');
    expect(await errorOf(echo.send([{ raw: 'AAAA', mediaType: 'application/zip' }]))).toBe(
      'ContentTypeNotSupportedError',
    );
    expect((await echo.client.getAgentCard()).name).toBe('echo');
  });

  test('answers approvals on one task, and cancels work under way', async () => {
    const desk = await openDesk();
    const support = await desk.hire('support', dialect);
    const asking = await support.send('Refund');
    const taskId = asking.id;
    expect(asking.status.state).toBe('TASK_STATE_INPUT_REQUIRED');
    expect(questionsOf(asking)).toMatchObject([{ reason: 'tool_call', tool: 'support.act', input: { cents: 5 } }]);
    const again = (await collect(support.stream('Approve.', { taskId }))).at(-1).statusUpdate;
    const answers = [{ questionId: questionsOf(again)[0].id, payload: { approved: true, input: { cents: 9 } } }];
    const done = await support.send('As below', { taskId, ...carrying({ answers }) });
    expect(done).toMatchObject({ id: taskId, status: { state: 'TASK_STATE_COMPLETED' } });
    expect(desk.seen.refunds).toEqual([5, 9]);
    expect(done.history.map(({ role }) => role.slice(5)).join()).toBe('USER,AGENT,USER,AGENT,USER');
    expect((await support.get(taskId, 2)).history).toEqual(done.history.slice(-2));

    const slow = await desk.hire('slow', dialect);
    const { id } = await slow.send('Go', {}, { returnImmediately: true });
    await expect.poll(() => desk.seen.working).toBe(1);
    const following = slow.subscribe(id);
    expect((await following.next()).value.task.status.state).toBe('TASK_STATE_WORKING');
    const cancelled = await slow.cancel(id);
    expect(cancelled.status.state).toBe('TASK_STATE_CANCELED');
    expect((await collect(following)).at(-1).statusUpdate.status.state).toBe('TASK_STATE_CANCELED');
    expect(desk.seen.stopped).toBe(1);
    expect(await slow.cancel(id)).toEqual(cancelled);
  });
});

test('a model is shown the results that a message refers to, if they are of its context', async () => {
  const model = scriptedModel(({ system, userText }) => (userText === 'Which?' ? system : `Drew ${userText}`));
  const desk = await openDesk({}, { agents: [agent({ name: 'painter', instructions: 'Paint.', model })] });
  const painter = await desk.hire('painter');
  const [boat, , other] = [
    await painter.send('a boat', { contextId: 'c' }),
    await painter.send('a kite', { contextId: 'c' }),
    await painter.send('a cat'),
  ];
  const referenceTaskIds = [boat.id, other.id, 'elsewhere'];
  const task = await painter.send('Which?', { contextId: 'c', referenceTaskIds });
  expect(task.artifacts[0].parts[0].text.match(/Drew a \w+/g)).toEqual(['Drew a boat']);
  expect(task.history).toMatchObject([{ referenceTaskIds }]);
});

test('an output in the shape of a file is a file part in every dialect', async () => {
  const same = flow({ name: 'same', steps: (start) => start.step('give', (input) => input) });
  const desk = await openDesk({}, { flows: [same] });
  const linked = { url: 'https://files.example/a.pdf', mediaType: 'application/pdf' };
  for (const dialect of DIALECTS) {
    const { send } = await desk.hire('same', dialect);
    const partsFor = async (data) => (await send([{ data }])).artifacts[0].parts;
    for (const file of [linked, { raw: 'aGk=', mediaType: 'text/csv' }]) expect(await partsFor(file)).toEqual([file]);
    expect(await partsFor({ ...linked, pages: 2 })).toEqual([{ data: { ...linked, pages: 2 } }]);
  }
  const named = { ...linked, filename: 'a.pdf' };
  expect((await (await desk.hire('same')).send([{ data: named }])).artifacts[0].parts).toEqual([named]);
});
