import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { callable, chain, compiled, environmentWith, problemsIn } from '../../test/aggregates/workflow.test-kit.ts';
import { ancestorsOf } from '../definition/graph.ts';
import { compileWorkflow } from './compile.ts';

const noop = (key: string) => ({ key, type: 'noop' });
const llm = (key: string, prompt: string) => ({ key, type: 'llm', config: { prompt } });
const one = (type: string, config: object) => chain({ key: 'a', type, config });
const call = (tool_name: string, more: object = {}) =>
  one('tool', { server_code: 'shop', tool_name, input: {}, ...more });
const mapOver = (key: string, graph: object) => ({ key, type: 'map', config: { items: 'input', graph } });
const loopOver = (key: string, graph: object, until = 'true') => ({ key, type: 'loop', config: { until, graph } });
const ask = (key: string, more: object = {}) => ({
  key,
  type: 'interrupt',
  config: { interrupt_id: 'ok', reason: 'approval', ...more },
});
const nodeOf = (source: unknown) => compiled(source).nodes[0];

describe('translation', () => {
  test('a GoAI workflow, with its spaces and empty fields, is a graph', () => {
    const config = { server_code: ' shop', tool_name: 'refund ', input: null, input_from: ['ask '], timeout_ms: 0 };
    const graph = compiled({
      entry_node: ' plan',
      nodes: [
        { key: 'plan ', type: 'planner', config: null },
        ask('ask', { message: '' }),
        { key: 'pay', type: ' tool', config },
      ],
      edges: [
        { from: 'plan', to: ' ask' },
        { from: 'ask', to: 'pay' },
      ],
    });
    expect(graph).toMatchObject({
      entry_node: 'plan',
      nodes: [
        { key: 'plan', type: 'planner' },
        { key: 'ask', config: { name: 'ok', reason: 'approval', message: undefined } },
        { inputFrom: ['ask'], config: { plain: false, tool: { name: 'shop.refund', timeoutMs: 120_000 } } },
      ],
      edges: [
        { from: 'plan', to: 'ask' },
        { from: 'ask', to: 'pay' },
      ],
    });
    expect(compiled({ entry_node: 'a', nodes: [noop('a')], edges: null }).edges).toEqual([]);
  });

  test.each([
    ['find', {}, { attempts: 4, delayMs: 1000, afterTimeout: false }, 1],
    ['find', { plain: true }, undefined, 1],
    ['refund', {}, undefined, 1],
    ['stock', {}, undefined, 3],
    ['stock', { retry: { attempts: 2, delay_ms: 5 } }, { attempts: 2, delayMs: 5, afterTimeout: true }, 1],
  ])('%s with %j has one retry policy', (name, more, retry, attempts) => {
    const config = nodeOf(call(name, more))?.config;
    expect(config).toMatchObject({ tool: { retry: { attempts } } });
    expect(config && 'retry' in config ? config.retry : undefined).toEqual(retry);
  });

  test.each([
    ['find', { plain: true }, 300_000],
    ['find', { plain: true, timeout_ms: 0 }, 120_000],
    ['stock', {}, 500],
    ['stock', { timeout_ms: 200_000 }, 200_000],
  ])('%s with %j times out after %i ms', (name, more, timeoutMs) => {
    expect(nodeOf(call(name, more))).toMatchObject({ config: { tool: { timeoutMs } } });
  });

  test('each field reaches the graph', () => {
    const schema = { type: 'object' };
    const fields = { instructions: 'Be brief.', services: ['shop'], model: 'a/b', output_schema: schema, max_steps: 2 };
    expect(nodeOf(one('llm', { ...fields, retry: { attempts: 2, delay_ms: 7 }, timeout_ms: 9 }))).toMatchObject({
      timeoutMs: 9,
      config: {
        instructions: 'Be brief.',
        model: 'a/b',
        outputSchema: schema,
        maxSteps: 2,
        modelAttempts: 2,
        modelRetryDelayMs: 7,
        tools: { length: 3 },
      },
    });
    expect(
      nodeOf(chain(ask('a', { approver_scope: 'boss', timeout_ms: 604_800_000, response_schema: schema }))),
    ).toMatchObject({
      timeoutMs: 604_800_000,
      config: { approverScope: 'boss', responseSchema: schema },
    });
    const graph = chain(noop('b'));
    expect(nodeOf(chain(mapOver('a', graph)))?.config).toMatchObject({ concurrency: 16, collectsFailures: false });
    expect(nodeOf(one('loop', { graph, until: 'true', on_exhausted: 'continue' }))?.config).toMatchObject({
      maxIterations: 10,
      failsWhenExhausted: false,
    });
  });
});

describe('problems', () => {
  test('all come at once, each with its node', () => {
    const inner = {
      entry_node: 'x',
      nodes: [llm('x', '{{ steps.later }}'), ask('y')],
      edges: [{ from: 'x', to: 'z' }],
    };
    const source = {
      entry_node: 'a',
      nodes: [
        ask('a', { mesage: 'Hi' }),
        mapOver('m', inner),
        { key: 'later', type: 'lml' },
        noop('lost'),
        noop('lost'),
      ],
      edges: [
        { from: 'a', to: 'm', when: 'input >' },
        { from: 'm', to: 'later' },
        { from: 'later', to: 'a' },
      ],
    };
    expect(problemsIn(source)).toMatchInlineSnapshot(`
      [
        "node lost: key: Another node of this graph has the same key.",
        "node a: edges: There is a cycle: a -> m -> later -> a. To repeat steps, use a loop node.",
        "node lost: edges: It is unreachable: no edges lead to it from the entry node, "a".",
        "node a: config.mesage: Unknown field. Did you mean "message"?",
        "node m/x: edges.0.to: There is no node "z" in this graph. Did you mean "x"?",
        "node m/y: edges: It is unreachable: no edges lead to it from the entry node, "x".",
        "node m/x: config.prompt: "later" cannot have run yet: no edges lead from it to "m".",
        "node m/y: config.interrupt_id: Node a has "ok" too. Give each its own.",
        "node later: type: Unknown type "lml". Did you mean "llm"?",
        "node a: edges.0.when: The expression does not parse at character 8: Unexpected token: EOF.",
      ]
    `);
  });

  test.each<[object, string]>([
    [call('refund', { retry: { attempts: 2 } }), 'config.retry: It could repeat a side effect'],
    [call('fnd'), 'config.tool_name: "shop" has no tool "fnd". Did you mean "find"?'],
    [call('find', { server_code: 'Shop' }), 'config.server_code: There is no service "Shop". Did you mean "shop"?'],
    [call('find', { input: undefined }), 'Give either "input" or "input_from"'],
    [call('find', { input: { id: () => 1 } }), 'config.input: It must be plain JSON'],
    [call('find', { timeout_ms: 300_001 }), 'config.timeout_ms: It must be a whole number from 0 to 300000'],
    [call('find', { retry: { attempts: 2, delayMs: 1 } }), 'config.retry: It must be an object with "attempts"'],
    [one('noop', { force_fail: true }), 'config.force_fail: refold has no switches'],
    [one('noop', { constructor: 1 }), 'config.constructor: Unknown field'],
    [one('robot', {}), 'type: Unknown type "robot"'],
    [one('llm', { output_schema: { type: 'thing' } }), 'config.output_schema: It is not a usable JSON Schema'],
    [one('llm', { instructions: 'Greet {{ input.name }}' }), 'Move the variables to "prompt"'],
    [one('llm', { prompt: '{% if input %}' }), 'config.prompt: The template does not parse'],
    [one('llm', { input_from: ['a'] }), 'config.input_from: "a" has not ended yet'],
    [one('sleep', {}), 'Give either "duration_ms" or "until"'],
    [one('sleep', { until: '2030-01-01' }), 'config.until: It must be a time with its zone'],
    [one('flow', { flow: 'gone' }), 'There is no flow "gone"'],
    [one('map', { items: 'input', graph: chain(noop('b')), retry: { attempts: 2 } }), 'Put "retry" on those nodes'],
    [one('map', { items: 'item', graph: chain(noop('b')) }), 'config.items: "item" exists only in the graph of a map'],
    [chain(ask('a', { reason: 'frontend_tool' })), 'config.reason: Clients know this reason'],
    [chain(ask('a', { approver_scope: '' })), 'config.approver_scope: It must be one scope'],
    [chain(ask('a', { approver_scope: null })), 'config.approver_scope: It is empty'],
    [chain(noop('a'), noop('b/c')), 'node #2: key: It must not hold "/"'],
    [chain(llm('a', '{{ iteration }}')), 'exists only in the graph of a loop'],
    [chain(noop('a'), llm('b', '{{ errors.a }}')), '"a" has no edge with "on": "error"'],
    [
      chain(mapOver('m', chain(noop('x'))), llm('b', '{{ steps.x }}')),
      'There is no node "x" in this graph or around it',
    ],
    [chain(mapOver('m', chain(llm('x', '{{ steps.m }}')))), 'node m/x: config.prompt: "m" has not ended yet'],
    [chain(noop('x'), mapOver('m', chain(llm('y', '{{ steps.x }}'), noop('x')))), '"x" cannot have run yet'],
    [chain(noop('a'), loopOver('l', chain(llm('x', '{{ previous.a }}')))), 'The nearest loop has no node "a"'],
    [{ ...chain(noop('a')), output: '{{ incoming }}' }, 'output: An output has no "incoming"'],
    [{ ...chain(noop('a'), noop('b')), edges: [{ from: 'a', to: 'b', when: null }] }, 'edges.0.when: It is empty'],
    [{ ...chain(noop('a'), noop('b')), edges: [{ from: 'a', to: 'b', wehn: 'false' }] }, 'Did you mean "when"?'],
    [
      { ...chain(noop('a'), noop('b')), edges: [{ from: 'a', to: 'b', on: 'error', when: 'steps.a.ok' }] },
      '"a" has failed here',
    ],
    [[], 'A workflow must be an object'],
  ])('%#: %j', (source, problem) => {
    expect(problemsIn(source)[0]).toContain(problem);
  });

  test('a body reads what came before it, at any depth, and a loop its own nodes', () => {
    const prompt = '{{ item }} {{ index }} {{ iteration }} {{ steps.a }} {{ previous.check }} {{ incoming }}';
    const rounds = loopOver(
      'l',
      chain(mapOver('m', chain(llm('x', prompt))), noop('check')),
      'steps.check.ok || iteration > 2',
    );
    expect(problemsIn({ ...chain(noop('a'), rounds), output: '{{ steps.l }}' })).toEqual([]);
  });

  test('a node may read exactly those that the engine has finished before it', () => {
    const keys = [...'abcdefg'];
    const pair = fc.tuple(fc.constantFrom(...keys), fc.constantFrom(...keys));
    const agrees = fc.property(fc.array(pair), pair, (pairs, [reader, read]) => {
      const edges = [...keys.map((to) => ['a', to] as const), ...pairs]
        .filter(([from, to]) => from < to)
        .map(([from, to]) => ({ from, to }));
      const isAncestor = ancestorsOf(compiled({ entry_node: 'a', nodes: keys.map(noop), edges }), reader).has(read);
      const nodes = keys.map((key) => (key === reader ? llm(key, `{{ steps.${read} }}`) : noop(key))).toReversed();
      expect(problemsIn({ entry_node: 'a', nodes, edges })).toHaveLength(isAncestor ? 0 : 1);
    });
    fc.assert(agrees, { seed: 1, numRuns: 200 });
  });
});

describe('limits', () => {
  const line = (length: number) => chain(...Array.from({ length }, (_, at) => noop(`n${at}`)));

  test('1,000 nodes compile, a ring of them is one cycle, and one more is refused', () => {
    const source = line(1000);
    expect(compiled(source).nodes).toHaveLength(1000);
    const backwards = source.nodes.map(({ key }) => ({ from: key, to: 'n0' })).toReversed();
    const tangled = problemsIn({ ...source, edges: [...source.edges, ...backwards] });
    expect(tangled).toEqual([expect.stringContaining('n998 -> n999 -> n0.')]);
    expect(problemsIn(line(1001))).toEqual([expect.stringContaining('more than 1000 nodes (LIMIT_GRAPH_NODES)')]);
  });

  test('sub-flows count each time that they are called', () => {
    const environment = environmentWith({ big: callable('big', { graph: compiled(line(500)) }) });
    const calls = [...'ab'].map((key) => ({ key, type: 'flow', config: { flow: 'big' } }));
    expect(problemsIn(chain(...calls.slice(1)), environment)).toEqual([]);
    expect(problemsIn(chain(...calls), environment)).toEqual([expect.stringContaining('LIMIT_GRAPH_NODES')]);
  });

  test('paths and nesting are bounded', () => {
    const nested = (depth: number, key: string): object =>
      Array.from({ length: depth }).reduce<object>((graph) => chain(mapOver(key, graph)), chain(noop(key)));
    expect(problemsIn(nested(2, 'k'.repeat(64)))).toEqual([]);
    expect(problemsIn(nested(3, 'k'.repeat(64)))).toEqual([expect.stringContaining('the limit is 255')]);
    expect(problemsIn(nested(20_000, 'k'))).toEqual([expect.stringContaining('LIMIT_JSON_DEPTH')]);
  });

  test('garbage in any place gives problems or a graph, and never throws', () => {
    const sound = chain(
      ask('a'),
      {
        key: 't',
        type: 'tool',
        config: { server_code: 'shop', tool_name: 'find', input: { id: 1 }, retry: { attempts: 2 } },
      },
      loopOver('l', chain(mapOver('m', chain(llm('x', '{{ item }}'))))),
    );
    const garbage = fc.oneof(
      fc.anything({ withBigInt: true, withDate: true, withNullPrototype: true, maxDepth: 2 }),
      fc.constantFrom('a', 'l', '__proto__', 'map'),
    );
    const spoil = (value: unknown, [turn, ...turns]: number[], junk: unknown): unknown => {
      if (turn === undefined || typeof value !== 'object' || value === null) return junk;
      const entries = Object.entries(value).map(([key, each], at, all) => [
        key,
        at === turn % all.length ? spoil(each, turns, junk) : each,
      ]);
      return Array.isArray(value) ? entries.map(([, each]) => each) : Object.fromEntries(entries);
    };
    const survives = fc.property(fc.array(fc.nat(11), { maxLength: 14, size: 'max' }), garbage, (turns, junk) => {
      const result = compileWorkflow(spoil(sound, turns, junk), environmentWith());
      if ('graph' in result) expect(result.graph.nodes).toHaveLength(3);
      else expect(result.problems.length).toBeGreaterThan(0);
    });
    fc.assert(survives, { seed: 1, numRuns: 500 });
  });
});
