// Random graphs, and what the world will do at each of their steps.
import { createHash } from 'node:crypto';
import { definitionWith, toolNamed } from './run.test-kit.ts';

/** The same name always gives the same sequence of choices. */
export function dice(name) {
  let state = createHash('md5').update(name).digest().readUInt32LE() || 1;
  const below = (bound) => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return Math.floor(((state >>> 0) / 2 ** 32) * bound);
  };
  return { below, percent: (chance) => below(100) < chance, pick: (choices) => choices[below(choices.length)] };
}

// Each kind of deadline is far longer than all that can happen within it, so that no outcome depends on a race.
export const PATIENCE_MS = 1e6;
const DEADLINE_MS_BY_DEPTH = [1e13, 1e11, 1e9];
const LONG_LIST = Array.from({ length: 150 }, (_, index) => index);

export const INPUT = { none: [], one: ['a'], some: ['a', 'b', 'b', { c: 1 }], long: LONG_LIST, text: 'no list' };

const upTo = (length) => Array.from({ length }, (_, index) => index);

function randomTool({ percent, pick }, key, more = {}) {
  return toolNamed(key, {
    ...pick([{}, {}, { readOnly: true }, { idempotent: true }]),
    ...(percent(15) && { approval: 'always', approvalTimeoutMs: pick([undefined, PATIENCE_MS]) }),
    ...more,
  });
}

function randomNode(random, key, depth) {
  const { below, percent, pick, leaves } = random;
  const type =
    depth < DEADLINE_MS_BY_DEPTH.length && percent(30 - 10 * depth) ? pick(['map', 'loop', 'flow']) : pick(leaves);
  const within = () => randomGraph(random, `${key}_`, depth + 1);
  const timeoutMs = percent(50) ? DEADLINE_MS_BY_DEPTH[depth] : undefined;
  switch (type) {
    case 'tool': {
      const retry = percent(60) ? { attempts: 1 + below(3), delayMs: 2, afterTimeout: percent(50) } : undefined;
      return { key, type, config: { tool: randomTool(random, key), plain: true, retry } };
    }
    case 'llm': {
      const { config } = definitionWith({ tools: [], modelAttempts: 2, modelRetryDelayMs: 2 }).graph.nodes[0];
      return { key, type, config, timeoutMs: PATIENCE_MS };
    }
    case 'interrupt':
      return { key, type, config: { name: key, reason: 'review' }, timeoutMs: pick([undefined, PATIENCE_MS]) };
    case 'sleep':
      return { key, type, config: { durationMs: below(10) } };
    case 'flow':
      return { key, type, config: { tool: randomTool(random, key, { graph: within() }), plain: true }, timeoutMs };
    case 'loop': {
      const until = pick(['true', 'false', 'iteration >= 2', 'iteration >= 2']);
      return {
        key,
        type,
        config: { until, maxIterations: 1 + below(3), failsWhenExhausted: percent(30), graph: within() },
        timeoutMs,
      };
    }
    case 'map': {
      // A long list of items that need no worker is more than one decision can hold.
      const isLong = depth === 0 && percent(8);
      const quick = {
        key: `${key}_`,
        ...pick([
          { type: 'noop', config: {} },
          { type: 'sleep', config: { durationMs: 1 } },
        ]),
      };
      const graph = isLong ? { entry_node: quick.key, nodes: [quick], edges: [] } : within();
      const items = isLong
        ? 'input.long'
        : pick(['input.none', 'input.one', 'input.some', '[1, 2, 3]', '[1, 2]', 'input.text']);
      const concurrency = pick([1, 2, 200]);
      return {
        key,
        type,
        config: { items, concurrency, collectsFailures: percent(50), maxItems: 200, graph },
        timeoutMs,
      };
    }
    default:
      return { key, type, config: {} };
  }
}

function randomEdge({ percent, pick }, { key: from, type }, to) {
  if (percent(20)) return { from, to, on: 'error' };
  if (percent(65)) return { from, to };
  const ofOutput = type === 'tool' ? ['incoming.flag', '!incoming.flag', `steps.${from}.flag`] : ['true', 'false'];
  return { from, to, when: percent(3) ? 'incoming.missing' : pick(ofOutput) };
}

function randomGraph(random, prefix, depth) {
  const nodes = upTo(1 + random.below(depth === 0 ? 8 : 4)).map((index) =>
    randomNode(random, `${prefix}n${index}`, depth),
  );
  const edges = nodes.flatMap(({ key }, index) =>
    upTo(index === 0 ? 0 : random.pick([1, 1, 2, 3])).map(() => randomEdge(random, nodes[random.below(index)], key)),
  );
  return { entry_node: nodes[0].key, nodes, edges };
}

/** Which of two parallel failures is told depends on a race, so what is compared says only that there was one. */
export const withoutErrorDetail = (value) =>
  JSON.parse(JSON.stringify(value ?? null, (key, each) => (key === 'error' ? 'error' : each)));

const sorted = (_key, value) =>
  value?.constructor === Object
    ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
    : value;

/** What a tool, a model or a person gives. It depends on all that they saw, so a wrong input shows in the run's output. */
export function resultOf(path, seen) {
  const hash = createHash('md5')
    .update(JSON.stringify([path, withoutErrorDetail(seen)], sorted))
    .digest('hex');
  return { hash: hash.slice(0, 8), flag: hash < 'a' };
}

export const LEAVES = ['tool', 'tool', 'tool', 'tool', 'noop', 'llm', 'interrupt', 'sleep'];

export function scenario(seed, leaves = LEAVES) {
  const definition = { ...definitionWith(), graph: randomGraph({ ...dice(`graph ${seed}`), leaves }, '', 0) };
  const trouble = dice(`trouble ${seed}`).pick([0, 10, 30]);
  /** How often the step fails and in what way, and what a person who is asked about it does. */
  function fateOf(path) {
    const { below, percent, pick } = dice(`fate ${seed} ${path}`);
    return {
      failures: percent(trouble) ? 1 + below(2) : 0,
      code: pick(['tool_error', 'timeout']),
      person: percent(trouble * 1.5) ? pick(['declines', 'is away']) : 'agrees',
      modelHangs: percent(trouble / 2),
    };
  }
  return { definition, fateOf };
}
