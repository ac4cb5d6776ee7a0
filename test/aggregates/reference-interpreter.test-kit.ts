// What a graph comes to, worked out one node after another. It shares no code with the engine.
import { INPUT, resultOf } from './graphs.test-kit.ts';

const gave = (output) => ({ status: 'success', output });
/** `codes` has every error that could be the first. */
const failed = (...codes) => ({ status: 'failed', codes });
const WAITS = { status: 'waits' };
const SKIPPED = { status: 'skipped' };

const having = (status, results) => results.filter((result) => result.status === status);
const orTimeout = (result, timeoutMs, code = 'timeout') => (result === WAITS && timeoutMs ? failed(code) : result);

/** A failure ends what runs beside it, even what would wait for ever. */
function trouble(results) {
  const failures = having('failed', results);
  if (failures.length > 0) return failed(...failures.flatMap(({ codes }) => codes));
  return results.includes(WAITS) ? WAITS : undefined;
}

function withheld({ approval, approvalTimeoutMs }, { person }) {
  if (approval === 'never' || person === 'agrees') return undefined;
  return person === 'declines' ? failed('approval_denied') : orTimeout(WAITS, approvalTimeoutMs, 'approval_expired');
}

function callTool({ tool, retry }, { failures, code }, result) {
  const mayRetry = retry && (tool.readOnly || tool.idempotent) && (code !== 'timeout' || retry.afterTimeout);
  return failures < (mayRetry ? retry.attempts : 1) ? gave(result) : failed(code);
}

function runMap({ items, concurrency, collectsFailures, graph }, path, around, world) {
  const list = items.startsWith('[') ? JSON.parse(items) : around.input?.[items.slice('input.'.length)];
  if (!Array.isArray(list)) return failed('expression_error');
  const results = [];
  for (const [index, item] of list.entries()) {
    if (having('waits', results).length === concurrency) break;
    results.push(runGraph(graph, `${path}/${index}/`, item, { ...around, item, index }, world));
  }
  const outputs = having('success', results).map(({ output }) => output);
  if (!collectsFailures) return trouble(results) ?? gave(outputs);
  const failures = results.flatMap(({ codes }, index) => (codes ? [{ index, item: list[index], error: codes }] : []));
  return results.includes(WAITS) ? WAITS : gave({ results: outputs, failures });
}

function runLoop({ until, maxIterations, failsWhenExhausted, graph }, path, input, around, world) {
  let previous = {};
  for (let iteration = 1; ; iteration++) {
    const round = runGraph(graph, `${path}/${iteration}/`, input, { ...around, iteration, previous }, world);
    if (round.status !== 'success' || until === 'true' || (until !== 'false' && iteration >= 2)) return round;
    if (iteration === maxIterations) return failsWhenExhausted ? failed('max_iterations') : round;
    previous = round.outputs;
  }
}

function runNode({ key, type, config, timeoutMs }, path, input, around, world) {
  const fate = world.fateOf(path);
  switch (type) {
    case 'noop':
      return gave({ step_key: key, type, result: 'ok' });
    case 'sleep':
      return gave(input);
    case 'tool':
      return withheld(config.tool, fate) ?? callTool(config, fate, resultOf(path, { given: input, ...around }));
    case 'llm':
      if (fate.modelHangs) return failed('timeout');
      return fate.failures < config.modelAttempts
        ? gave({ message: resultOf(path, input).hash })
        : failed('model_error');
    case 'interrupt':
      if (fate.person === 'is away') return orTimeout(WAITS, timeoutMs);
      return gave(fate.person === 'agrees' ? resultOf(path, input) : null);
    case 'map':
      return orTimeout(runMap(config, path, around, world), timeoutMs);
    case 'loop':
      return orTimeout(runLoop(config, path, input, around, world), timeoutMs);
    default:
      return (
        withheld(config.tool, fate) ??
        orTimeout(runGraph(config.tool.graph, `${path}/`, input, outermost(input), world), timeoutMs)
      );
  }
}

const outermost = (input) => ({ input, steps: {}, errors: {}, previous: {} });

function isTaken({ on, when = 'true' }, { status, output }) {
  if (on === 'error' || status !== 'success') return on === 'error' && status === 'failed';
  return when.endsWith('.flag') ? output.flag !== when.startsWith('!') : when === 'true';
}

const handedOn = ({ status, output, codes }) => (status === 'failed' ? { error: codes } : output);

function inputOf(node, before, sources, input) {
  if (before.length > 1) return Object.fromEntries(sources.map((source) => [source.key, handedOn(source)]));
  return before.length === 0 || (node.type === 'llm' && sources[0].type === 'noop') ? input : handedOn(sources[0]);
}

const byKey = (results) => Object.fromEntries(results.map((result) => [result.key, handedOn(result)]));

/** The nodes come in an order in which every edge points forward. */
function runGraph({ nodes, edges }, prefix, input, around, world) {
  const done = [];
  const problems = [];
  for (const node of nodes) {
    const before = done.filter(({ key }) => edges.some(({ from, to }) => from === key && to === node.key));
    const sources = before.filter(({ taken }) => taken.includes(node.key));
    const ancestors = [...new Set(before.flatMap((each) => [each, ...each.ancestors]))];
    const steps = { ...around.steps, ...byKey(having('success', ancestors)) };
    const errors = { ...around.errors, ...byKey(having('failed', ancestors)) };
    const path = prefix + node.key;
    const isReached = !before.some(({ blocks }) => blocks);
    let result = SKIPPED;
    if (isReached && (before.length === 0 || sources.length > 0)) {
      result = runNode(node, path, inputOf(node, before, sources, input), { ...around, steps, errors }, world);
      world.results.set(path, result);
    }
    const outgoing = edges.filter(({ from }) => from === node.key);
    const taken = outgoing.filter((edge) => isTaken(edge, result)).map(({ to }) => to);
    const isBroken = result.status === 'success' && outgoing.some(({ when }) => when === 'incoming.missing');
    const problem = isBroken ? failed('expression_error') : taken.length === 0 && trouble([result]);
    if (problem) problems.push(problem);
    done.push({ ...node, ...result, taken, ancestors, blocks: !isReached || Boolean(problem) });
  }
  const successes = having('success', done);
  const last = successes.filter(({ taken }) => taken.length === 0);
  return trouble(problems) ?? { ...gave(last.length === 1 ? last[0].output : byKey(last)), outputs: byKey(successes) };
}

/** `results` has every node that may run. Those beside a failure need not. */
export function interpret({ definition, fateOf }) {
  const world = { fateOf, results: new Map() };
  return { ...runGraph(definition.graph, '', INPUT, outermost(INPUT), world), results: world.results };
}
