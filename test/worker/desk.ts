import { join } from 'node:path';
import { agent, app, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, onTestFinished } from 'vitest';
import { z } from 'zod';
import { APP_PRINCIPAL } from '../../aggregates/principal.ts';
import { resumeRun } from '../../commands/resume-run.ts';
import { startRun } from '../../commands/start-run.ts';
import { runView } from '../../projections/views.ts';
import { startEngine } from '../../src/engine.ts';
import { readSettings } from '../../src/settings.ts';
import { RAISED_LIMITS } from '../harness/raised-limits.ts';
import { replayAtEnd } from '../harness/replaying.ts';
import { scratchFolder } from '../harness/server.ts';

/** With this lease no run is taken over, so one that goes on was given back. */
export const NO_TAKEOVER = { WORKER_LEASE_SECONDS: '3600' };

/** Told "TOOL ID", it calls that tool of `desk` and repeats the result. */
export const obedient = () =>
  scriptedModel(({ userText, toolResults }) => {
    const [name, id] = userText.split(' ');
    return toolResults.length > 0
      ? JSON.stringify(toolResults)
      : { toolCalls: [{ name: `desk.${name}`, input: { id } }] };
  });

/** An app of one agent, whose tools note their calls and then do what `run` says. */
export function desk(tools, options = {}) {
  const calls = [];
  const built = Object.entries(tools).map(([name, { run = () => 'done', ...more }]) => [
    name,
    tool({
      input: z.object({ id: z.string() }),
      ...more,
      run(input, context) {
        calls.push(`${name} ${input.id}`);
        return run(input, context);
      },
    }),
  ]);
  const services = [service({ name: 'desk', tools: Object.fromEntries(built) })];
  const clerk = agent({ name: 'clerk', instructions: 'Obey.', model: obedient(), services, ...options });
  return { app: app({ agents: [clerk] }), calls, model: clerk.model };
}

export function gate() {
  let open = () => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { open, opened };
}

export const newStore = () => join(scratchFolder(), 'events.db');

/** Starts a worker on the store. Unlike the library's, its calls do not wait for the run. */
export async function work({ app }, store, env = {}, { role = 'all', ...options } = {}) {
  const variables = {
    EVENT_STORE_URL: `sqlite:${store}`,
    WORKER_LEASE_SECONDS: '0.5',
    SERVER_SHUTDOWN_TIMEOUT_SECONDS: '0.2',
    LOG_LEVEL: 'silent',
    ...RAISED_LIMITS,
    ...env,
  };
  const engine = await startEngine(app, { ...readSettings(variables), role }, options);
  replayAtEnd(app, variables);
  onTestFinished(() => engine.stop());
  const { context } = engine;
  const get = async (runId) => runView(await context.runs.load(runId));
  return {
    ...engine,
    get,
    ask: (runId, input, more = {}) =>
      startRun(context, { principal: APP_PRINCIPAL, agentCode: app.agents[0].name, runId, input, ...more }),
    answer: (runId, { id }, payload) =>
      resumeRun(context, APP_PRINCIPAL, runId, [{ waitId: id, resolution: 'resolved', payload }]),
    events: async (runId) => (await context.store.read(`run-${runId}`, 0)).map(({ event }) => event),
    async until(runId, status) {
      await expect.poll(() => get(runId)).toMatchObject({ status });
      return get(runId);
    },
  };
}
