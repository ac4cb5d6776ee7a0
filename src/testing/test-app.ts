import { getEventListeners } from 'node:events';
import { z } from 'zod';
import type { LanguageModel } from '../../gateways/models/language-model.ts';
import { openCoordination } from '../adapters/coordination/index.ts';
import type { App, SomeAgent } from '../authoring/agent.ts';
import { AppOptions, callback, checkOptions } from '../authoring/check-options.ts';
import type { SomeFlow } from '../authoring/flow/signature.ts';
import type { Tool } from '../authoring/tool.ts';
import { startEngine } from '../engine.ts';
import { actorOf, type CallOptions } from '../library-requests.ts';
import { type Runtime, runtimeOn } from '../runtime.ts';
import { type Environment, readSettings, type Settings } from '../settings.ts';
import { Agenda } from './agenda.ts';
import { type MadeCall, recordCalls } from './calls.ts';
import { checkStubs, type Stubs } from './stubs.ts';
import { TestTime } from './test-time.ts';

export type TestAppOptions<Agents extends readonly SomeAgent[] = readonly SomeAgent[]> = CallOptions & {
  /** Takes the place of every model of the app. */
  model?: LanguageModel;
  /** Each takes the place of a tool's `run`. Its schemas, guards and approval still apply. */
  stubs?: Stubs<Agents>;
  /** The only settings: the process's own variables are not read. The stores are in memory whatever it says. */
  env?: Environment;
  /** Where the clock starts. By default, at the present. */
  now?: Date;
};

/** A runtime whose clock stands still. `run` and `resume` also resolve once the run waits only for that clock. */
export type TestApp<
  Agents extends readonly SomeAgent[] = readonly SomeAgent[],
  Flows extends readonly SomeFlow[] = [],
> = Runtime<Agents, Flows> & {
  /** Moves the clock on. It stops wherever something is due, until the work that follows is done. */
  advance(ms: number): Promise<void>;
  now(): Date;
  /** The calls of tools that have started, stubbed or not, oldest first. */
  readonly calls: readonly MadeCall[];
};

const Options = z.strictObject({
  model: AppOptions.shape.offlineModel,
  stubs: z.record(z.string(), callback).optional(),
  principal: z.unknown().optional(),
  env: z.record(z.string(), z.string().optional()).optional(),
  now: z.date().optional(),
});

const IN_MEMORY = { EVENT_STORE_URL: 'sqlite::memory:', READ_MODEL_URL: 'sqlite::memory:' };
const QUIET = { LOG_LEVEL: 'warn', A2A_HEALTH_CHECK_INTERVAL_SECONDS: '0' };
/** On a clock that stands still, no bucket would refill. */
const UNLIMITED = { RATE_LIMIT_SCOPES: 'none' };

/** No other worker shares the store, so the lease outlasts any advance. */
const settingsOf = (env: Environment = {}): Settings => ({
  ...readSettings({ ...QUIET, ...UNLIMITED, ...env, ...IN_MEMORY }),
  leaseMs: Number.MAX_SAFE_INTEGER,
  // A test must not take a real group's messages.
  kafka: undefined,
});

/**
 * Runs the app on the real engine, in memory, with a clock that the test moves. Stop it when the test ends.
 *
 * @example
 * const kit = await testApp(shop, { model, stubs: { 'orders.refund': () => ({ refunded: true }) } });
 * const { id } = await kit.run('support', 'Refund order 1001.');
 * await kit.advance(3 * 24 * 3_600_000);
 */
export async function testApp<Agents extends readonly SomeAgent[] = [], Flows extends readonly SomeFlow[] = []>(
  app: App<Agents, Flows>,
  options: TestAppOptions<NoInfer<Agents>> = {},
): Promise<TestApp<Agents, Flows>> {
  // The copy is checked, because `process.env` is not a plain object.
  checkOptions(Options, { ...options, env: { ...options.env } }, 'The options of testApp');
  const principal = 'principal' in options ? actorOf({ principal: options.principal }) : undefined;
  const stubs = new Map(Object.entries(options.stubs ?? {}) as [string, Tool['run']][]);
  const settings = settingsOf(options.env);
  const time = new TestTime(options.now?.getTime() ?? Date.now());
  const { clock, timers } = time;
  const standIns = { model: options.model, stubs };
  const engine = await startEngine(app, settings, { anonymous: principal, time: { clock, timers }, standIns });
  try {
    checkStubs(engine.catalog, stubs.keys());
  } catch (error) {
    await engine.stop(0);
    throw error;
  }
  const calls = recordCalls(engine.context);
  const coordination = await openCoordination(settings);
  const agenda = new Agenda(engine, time, coordination);
  const runtime = runtimeOn<Agents, Flows>(engine);
  const stopped = new AbortController();
  const acting = <Given extends CallOptions>(given?: Given): Given =>
    ({ ...(principal && { principal }), ...given }) as Given;

  /** A runtime that closes gives each run as it stands, so the call has one of its own, closed when all is still. */
  async function untilStill<Value>(call: (own: Runtime<Agents, Flows>) => Promise<Value>): Promise<Value> {
    if (stopped.signal.aborted) return call(runtime);
    const over = new AbortController();
    const closing = AbortSignal.any([over.signal, stopped.signal]);
    const watch = async (): Promise<void> => {
      // Until the call waits, it may not have made its run.
      while (!closing.aborted && getEventListeners(closing, 'abort').length === 0) await timers.idle();
      await agenda.settle(closing);
      over.abort();
    };
    const calling = call(runtimeOn({ ...engine, closing })).finally(() => over.abort());
    const watching = watch().catch((error: unknown) => {
      if (!closing.aborted) throw error;
    });
    return (await Promise.all([calling, watching]))[0];
  }

  let advancing: Promise<unknown> = Promise.resolve();
  async function advance(ms: number): Promise<void> {
    checkOptions(z.int().min(0), ms, 'The milliseconds of advance');
    const advanced = advancing.then(async () => {
      const endMs = time.nowMs + ms;
      for (let nextMs = await agenda.settle(stopped.signal); time.nowMs < endMs; ) {
        time.moveTo(Math.min(nextMs, endMs));
        nextMs = await agenda.settle(stopped.signal);
      }
    });
    advancing = advanced.catch(() => {});
    return advanced;
  }

  const run = (name: string, input: string | object, given?: CallOptions) =>
    untilStill((own) => (own as Runtime).run(name, input, acting(given)));

  return {
    run: run as Runtime<Agents, Flows>['run'],
    resume: (runId, answers, given) => untilStill((own) => own.resume(runId, answers, acting(given))),
    get: (runId, given) => runtime.get(runId, acting(given)),
    cancel: (runId, given) => runtime.cancel(runId, acting(given)),
    publish: (topic, payload, given) => runtime.publish(topic, payload, acting(given)),
    messages: (threadId, given) => runtime.messages(threadId, acting(given)),
    erase: (threadId, given) => runtime.erase(threadId, acting(given)),
    get router() {
      return runtime.router;
    },
    advance,
    now: () => new Date(time.nowMs),
    calls,
    async stop() {
      stopped.abort(new Error('The test app has been stopped.'));
      await engine.stop(0);
      await coordination.close();
    },
  };
}
