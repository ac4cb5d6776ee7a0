import { setTimeout as sleep } from 'node:timers/promises';
import { app, flow, service, tool } from 'refold';
import { expect, onTestFinished, test } from 'vitest';
import { z } from 'zod';
import { APP_PRINCIPAL } from '../../aggregates/principal.ts';
import { hasEnded, needsPerson, openWaitsOf } from '../../aggregates/run/state.ts';
import { resumeRun } from '../../commands/resume-run.ts';
import { startRun } from '../../commands/start-run.ts';
import { openEventStore } from '../../src/adapters/event-store/index.ts';
import { answerTo, resultSeeing } from '../aggregates/graph-simulation.test-kit.ts';
import { dice, INPUT, LEAVES, scenario, withoutErrorDetail } from '../aggregates/graphs.test-kit.ts';
import { interpret } from '../aggregates/reference-interpreter.test-kit.ts';
import { openTables } from '../tables/world.ts';
import { NO_TAKEOVER, newStore, work } from '../worker/desk.ts';

const SEEDS = Number(process.env.FLOW_SEEDS ?? 30);
const RESTARTS = SEEDS / 5;

/** The clock is real, so nothing is left to run out of time. */
function timeless(seed) {
  const { definition, fateOf } = scenario(
    seed,
    LEAVES.filter((type) => type !== 'llm'),
  );
  const present = (fate) => ({ ...fate, code: 'tool_error', person: fate.person === 'agrees' ? 'agrees' : 'declines' });
  return { name: `f${seed}`, definition, fateOf: (path) => present(fateOf(path)), effects: new Map() };
}

/** Writes a graph as its author would, and gathers the tools and flows that it needs. */
function authored(name, graph, run, flows) {
  const tools = {};
  function configOf({ key, type, config }) {
    if (type === 'interrupt') return { interrupt_id: key, reason: 'review' };
    if (type === 'sleep') return { duration_ms: config.durationMs };
    if (type === 'map') {
      const { items, concurrency, collectsFailures, graph } = config;
      return { items, concurrency, on_error: collectsFailures ? 'collect' : 'fail', graph: workflowOf(graph) };
    }
    if (type === 'loop') {
      const { until, maxIterations, failsWhenExhausted, graph } = config;
      return {
        until,
        max_iterations: maxIterations,
        on_exhausted: failsWhenExhausted ? 'fail' : 'continue',
        graph: workflowOf(graph),
      };
    }
    if (type === 'flow') {
      // The format has no approval of a sub-flow.
      config.tool.approval = 'never';
      authored(`${name}_${key}`, config.tool.graph, run, flows);
      return { flow: `${name}_${key}` };
    }
    if (type !== 'tool') return {};
    const { readOnly, idempotent, approval } = config.tool;
    const isRepeatable = readOnly || idempotent;
    tools[key] = tool({
      input: z.object({ given: z.any() }),
      readOnly,
      idempotent,
      approval: approval === 'always',
      run: ({ given }, context) => run(given, context, isRepeatable),
    });
    const retry = isRepeatable && config.retry && { attempts: config.retry.attempts, delay_ms: 1 };
    return {
      server_code: `s${name}`,
      tool_name: key,
      plain: true,
      input: { given: '{{ incoming }}' },
      ...(retry && { retry }),
    };
  }
  const workflowOf = ({ entry_node, nodes, edges }) => ({
    entry_node,
    nodes: nodes.map((node) => ({ key: node.key, type: node.type, config: configOf(node) })),
    edges: [...new Map(edges.map((edge) => [JSON.stringify(edge), edge])).values()],
  });
  const workflow = workflowOf(graph);
  const services = Object.keys(tools).length > 0 ? [service({ name: `s${name}`, tools })] : [];
  flows.push(flow({ name, graph: workflow, services }));
}

test('random graphs end as the reference interpreter says, although their worker is stopped in mid-step', async () => {
  const scenarios = Array.from({ length: SEEDS }, (_, seed) => timeless(seed));
  const store = newStore();
  const flows = [];
  const finishedAgain = [];
  let [restarts, wantsRestart] = [0, false];
  let worker = null;

  function cutOff(place) {
    if (restarts >= RESTARTS || !dice(place).percent(15)) return undefined;
    wantsRestart = true;
    return new Promise(() => {});
  }
  for (const { name, definition, fateOf, effects } of scenarios) {
    const run = async (given, context, isRepeatable) => {
      const { steps } = await worker.context.runs.load(name);
      const { path, attempt, setbacks, status } = steps.find(
        ({ call }) => call?.idempotencyKey === context.idempotencyKey,
      );
      if (status === 'success') finishedAgain.push(`${name} ${path}`);
      await cutOff(`before ${name} ${path} ${attempt}`);
      if (setbacks.filter(({ error }) => error.code !== 'interrupted').length < fateOf(path).failures)
        throw new Error('Broken.');
      const result = resultSeeing(path, given, context);
      if (!isRepeatable) effects.set(path, [...(effects.get(path) ?? []), result]);
      await cutOff(`after ${name} ${path} ${attempt}`);
      return result;
    };
    authored(name, definition.graph, run, flows);
  }
  const start = () => work({ app: app({ flows }) }, store, { ...NO_TAKEOVER, LIMIT_CANCEL_GRACE_MS: '1' });

  /** Answers whatever is asked, and says whether the run has ended. */
  async function attend(each) {
    const run = await worker.context.runs.load(each.name);
    for (const wait of openWaitsOf(run).filter(needsPerson)) {
      await resumeRun(worker.context, APP_PRINCIPAL, run.id, [
        { waitId: wait.id, ...answerTo(wait, { ...each, run }) },
      ]);
    }
    return hasEnded(run);
  }

  worker = await start();
  for (const { name } of scenarios)
    await startRun(worker.context, { principal: APP_PRINCIPAL, agentCode: name, runId: name, input: INPUT });
  while ((await Promise.all(scenarios.map(attend))).includes(false)) {
    await sleep(2);
    if (!wantsRestart) continue;
    await worker.stop(0);
    [restarts, wantsRestart] = [restarts + 1, false];
    worker = await start();
  }

  expect(restarts).toBeGreaterThan(1);
  expect(finishedAgain).toEqual([]);
  const log = await openEventStore(`sqlite:${store}`);
  onTestFinished(() => log.close());
  const { runs } = await (await openTables(log)).dump();
  for (const each of scenarios) {
    const [{ status, output }, expected] = [await worker.get(each.name), interpret(each)];
    expect([status, withoutErrorDetail(output)], each.name).toEqual([
      expected.status,
      withoutErrorDetail(expected.output),
    ]);
    expect(runs.find(({ run_id }) => run_id === each.name)?.status, `the row of ${each.name}`).toBe(status);
    expect(
      [...each.effects].filter(([, results]) => results.length > 1),
      each.name,
    ).toEqual([]);
  }
});
