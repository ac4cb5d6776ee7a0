import { agent, app, flow, SetupError, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { open } from '../harness/server.ts';

const run = () => 1;
const model = scriptedModel(['Hello.']);
const named = (name, steps = (start) => start.step('a', run)) => flow({ name, steps });
const withSteps = (steps) => ({ flows: [named('f', steps)] });
const serviceOf = (name) => service({ name, tools: { a: tool({ input: z.object({}), run }) } });

async function problemsOf(options) {
  const error = await open(app(options)).catch((thrown) => thrown);
  expect(error).toBeInstanceOf(SetupError);
  return error.problems;
}

test('the problems of all flows are told together, each with its node', async () => {
  const inner = named('inner', (start) =>
    start
      .step('a', { aproval: true, run })
      .step('b', { after: 'z', run })
      .map('each', { items: '[1]', steps: (each) => each.llm('c', { prompt: '{{ steps.nothing }}' }) }),
  );
  const outer = named('outer', (start) => start.flow('sub', { flow: inner }).step('d', { when: 'input.', run }));
  const graph = { entry_node: 'e', nodes: [{ key: 'e', type: 'nope' }] };
  expect(await problemsOf({ flows: [outer, flow({ name: 'wire', graph })] })).toEqual(
    [
      /^Flow inner: node a: .*aproval/,
      /^Flow inner: node b: after: There is no step "z" above/,
      /^Flow inner: node each\/c: prompt: There is no node "nothing"/,
      /^Flow outer: node d: when: .*does not parse/,
      /^Flow wire: node e: type: Unknown type "nope"/,
    ].map((pattern) => expect.stringMatching(pattern)),
  );
});

const calling = (name, other) =>
  flow({ name, graph: { entry_node: 'call', nodes: [{ key: 'call', type: 'flow', config: { flow: other } }] } });

test.each([
  [
    /^Flow c: node call: .*cycle: a → b → c → a\./,
    { flows: [calling('a', 'b'), calling('b', 'c'), calling('c', 'a')] },
  ],
  [/^Flow a: node call: .*There is no flow "b"/, { flows: [calling('a', 'b')] }],
  [/^Flow f: it must have exactly one of/, { flows: [{ name: 'f' }] }],
  [/^Flow f: it must have exactly one of/, { flows: [{ name: 'f', prompt: 'Hi.', graph: {} }] }],
  [/^Flow f: .*"scope"/, { flows: [{ name: 'f', prompt: 'Hi.', scope: ['pay'] }] }],
  [/^Flow f: .*missing\.yaml: There is no such file/, { flows: [{ name: 'f', graph: 'missing.yaml' }] }],
  [/^Flow f: graph: .*scheme file/, { flows: [{ name: 'f', graph: new URL('http://127.0.0.1/f.json') }] }],
  [/^The app: flows.0: /, { flows: [undefined] }],
  [/^The app: two flows are named f/, { flows: [named('f'), named('f')] }],
  [/^The app: two of its agents and flows are named f/, { agents: [agent({ name: 'f', model })], flows: [named('f')] }],
  [/^Flow f: steps: It must return at least one step/, withSteps((start) => void start.step('a', run))],
  [/^Flow f: node m: steps: It must return/, withSteps((start) => start.map('m', { steps() {} }))],
  [
    /^Flow f: node charge: steps: It is not in the chain that is returned/,
    withSteps((start) => {
      start.step('charge', run);
      return start.step('ship', run);
    }),
  ],
  [/^Flow f: node a: key: .*another step/, withSteps((start) => start.step('a', run).step('a', run))],
  [
    /^Flow f: node b: after: Give either/,
    withSteps((start) => start.step('a', run).step('b', { after: 'a', onError: 'a', run })),
  ],
  [
    /^Flow f: node a: .*could repeat a side effect/,
    withSteps((start) => start.step('a', { retry: { attempts: 2 }, run })),
  ],
  [/^Flow f: node a: output: .*JSON/, withSteps((start) => start.llm('a', { model, output: z.date() }))],
  [/^Flow f: node a: .*nowhere/, withSteps((start) => start.llm('a', { model: 'nowhere/x' }))],
  [/^Flow f: node a: key: A service has a tool f\.a/, { ...withSteps(undefined), services: [serviceOf('f')] }],
  [
    /^Flow f: node sorry: onError: Move this step above join/,
    withSteps((start) =>
      start
        .step('a', run)
        .step('b', { after: 'start', run })
        .step('join', { after: ['a', 'b'], run })
        .step('sorry', { onError: 'a', run }),
    ),
  ],
  [
    /^Agent x: the flow f has another tool that is named f\.a/,
    { agents: [agent({ name: 'x', model, services: [serviceOf('f')], flows: [named('f')] })] },
  ],
  [
    /^Agent x: models need the input of flow\.f to be a z\.object/,
    { agents: [agent({ name: 'x', model, flows: [{ ...named('f'), input: z.string() }] })] },
  ],
])('%s', async (pattern, options) => {
  expect(await problemsOf(options)).toEqual([expect.stringMatching(pattern)]);
});
