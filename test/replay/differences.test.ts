import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { agent, app, flow, service, tool } from 'refold';
import { replay, scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { fixtureOf, fixtureText } from '../../src/replay/fixture.ts';
import { Records } from '../../src/replay/records.ts';
import { graph, node } from '../harness/graphs.ts';
import { open, scratchFolder } from '../harness/server.ts';
import { logOf } from '../library/bank.ts';
import { ADA, call, clerkModel, clerkOf, flowOf, shop } from './shop.ts';

/** Runs each input in turn, and gives the last run as a file. */
async function recorded(served, inputs, options = {}) {
  const { runtime, env } = await open(served);
  let id: string;
  for (const input of inputs) ({ id } = await runtime.run('a', input, { principal: ADA, ...options }));
  await runtime.run('a', inputs[0], { principal: ADA, ...options });
  const records = new Records(await logOf(env));
  const file = join(scratchFolder(), 'run.json');
  writeFileSync(file, fixtureText(await fixtureOf(records, await records.find(id))));
  return file;
}

const withRefund = (changes) => shop({ refund: changes });

test("an agent's run shows each kind of change at its first step, calls nothing, and accepts new requests", async () => {
  const file = await recorded(clerkOf(shop()), ['6', '7'], { threadId: 't' });
  const [tools, model] = [shop(), clerkModel()];
  await replay(clerkOf(tools, { model, maxSteps: 9 }), file);
  expect([tools.ran, model.requests]).toEqual([[], []]);
  expect(readFileSync(file, 'utf8').match(/"TurnGranted"/g)).toHaveLength(2);

  const requests = [
    [
      clerkOf(shop(), { instructions: 'Be kind.\nBe brief.' }),
      /turn-1\n {2}the instructions:\n.*Be kind.\n.*\+ Be brief/,
    ],
    [clerkOf(withRefund({ description: 'Pays.' })), /the description of shop_refund:[\s\S]*\+ Pays/],
    [
      clerkOf(withRefund({ input: z.object({ id: z.string().max(9) }) })),
      /the schema of shop_refund:[\s\S]*"maxLength": 9/,
    ],
    [clerkOf(shop(), { memory: { messages: 1 } }), /the messages:[\s\S]*- +"content": "6"/],
    [clerkOf(shop(), { model: 'openai/gpt-5' }), /the model:[\s\S]*\+ openai\/gpt-5/],
  ];
  const original = readFileSync(file);
  for (const [changed, shown] of requests) {
    await expect(replay(changed, file)).rejects.toThrow(shown);
    await replay(changed, file, { accept: true });
    await replay(changed, file);
    await expect(replay(clerkOf(shop()), file)).rejects.toThrow('REFOLD_ACCEPT');
    writeFileSync(file, original);
  }

  const courses = [
    [
      clerkOf(withRefund({ approval: () => true })),
      /a\/call-2\n {2}a guard's decision:\n.*- runs\n.*\+ waits for approval/,
    ],
    [clerkOf(withRefund({ scopes: ['other'] })), /\+ ends as refused \(missing_scopes\)/],
    [clerkOf(shop(), { maxSteps: 2 }), /a\/call-2[\s\S]*max_steps/],
    [app({ agents: [agent({ name: 'b', model })] }), /the agent:\n.*- a\n.*\+ not in the app/],
  ];
  for (const [changed, shown] of courses) await expect(replay(changed, file, { accept: true })).rejects.toThrow(shown);
  expect(readFileSync(file)).toEqual(original);
});

test("a flow's run shows another branch, input, step, output or input schema", async () => {
  const build = ({ limit = 100, id = 'x', more = [], output = undefined } = {}, options = {}) => {
    const nodes = [call('read', 'look'), call('big', 'refund', { id }), call('small', 'mail'), ...more];
    const edges = [
      { from: 'read', to: 'big', when: `input.amount > ${limit}` },
      { from: 'read', to: 'small', when: `input.amount <= ${limit}` },
      ...more.map(({ key }) => `big>${key}`),
    ];
    return flowOf(shop(), graph(nodes, edges, { output }), options);
  };
  const file = await recorded(build(), [{ amount: 150 }]);
  await replay(build({ limit: 149 }), file);
  for (const [changed, shown] of [
    [build({ limit: 200 }), /step read\n {2}the branch:\n.*- goes on to big\n.*\+ goes on to small/],
    [build({ id: 'y' }), /step big\n {2}the input:[\s\S]*- +"id": "x"\n.*\+ +"id": "y"/],
    [build({ more: [call('after', 'mail')] }), /step big\n {2}the branch:[\s\S]*\+ goes on to after/],
    [build({ output: 'done' }), /the run's output:[\s\S]*\+ "done"/],
    [build({}, { input: z.object({ amount: z.number().max(99) }) }), /the run's start:[\s\S]*is refused: .*amount/],
    [build({}, { scopes: ['vip'] }), /is refused: The user lacks the scopes vip/],
    [build({}, { input: z.object({ amount: z.number(), times: z.int().default(9) }) }), /\+ +"times": 9/],
  ]) {
    await expect(replay(changed, file)).rejects.toThrow(shown);
  }
});

test('a change in an agent that the run asked is found in its sub-run', async () => {
  const model = scriptedModel(() => 'Done.');
  const build = (instructions, target_agent = 'helper') =>
    app({
      agents: ['helper', 'other'].map((name) => agent({ name, instructions, model })),
      flows: [flow({ name: 'a', graph: graph([node('ask', 'agent', { target_agent, input: 'Go.' })]) })],
    });
  const file = await recorded(build('Old.'), [{}]);
  await expect(replay(build('Old.', 'other'), file)).rejects.toThrow(/- asks helper\n.*\+ asks other/);
  await expect(replay(build('New.'), file)).rejects.toThrow(
    /in its sub-run a2a_\w+ at step helper\/turn-1[\s\S]*\+ New/,
  );
  await replay(build('New.'), file, { accept: true });
  await replay(build('New.'), file);
});

test('an id that a schema generates is no difference, and what else it does to the input is', async () => {
  const build = (scale) => {
    const input = z.object({
      n: z.number().transform((n) => n * scale),
      key: z.string().default(() => crypto.randomUUID()),
    });
    const services = [service({ name: 's', tools: { pay: tool({ input, run: () => 'paid' }) } })];
    const model = scriptedModel([{ toolCalls: [{ name: 's.pay', input: { n: 2 } }] }, 'Done.']);
    return app({ agents: [agent({ name: 'a', services, model })] });
  };
  const file = await recorded(build(100), ['Pay.']);
  await replay(build(100), file);
  await expect(replay(build(1), file)).rejects.toThrow(
    /as its schema parses it:[\s\S]*- +"n": 200,\n.*\+ +"n": 2,\n {6} +"key"/,
  );
});

test('a file that an editor has saved again still replays, and one that is cut or foreign is refused by name', async () => {
  const file = await recorded(clerkOf(shop()), ['7']);
  const text = readFileSync(file, 'utf8');
  writeFileSync(file, `\uFEFF${JSON.stringify(JSON.parse(text), null, 2).replaceAll('\n', '\r\n')}\r\n\r\n`);
  await replay(clerkOf(shop()), file);
  for (const broken of [text.slice(0, -20), '{}']) {
    writeFileSync(file, broken);
    await expect(replay(clerkOf(shop()), file)).rejects.toThrow(`${file} is not a whole run`);
  }
});

test('a sleep of another length is a difference', async () => {
  const build = (duration_ms) => flowOf(shop(), graph([node('nap', 'sleep', { duration_ms })]));
  await expect(replay(build(1), await recorded(build(20), [{}]))).rejects.toThrow(
    /- sleeps until.*\n.*\+ sleeps until/,
  );
});
