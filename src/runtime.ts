import type { RequestHandler } from 'express';
import { z } from 'zod';
import type { Json } from '../aggregates/json.ts';
import { maySee, type Principal } from '../aggregates/principal.ts';
import { refused } from '../aggregates/refusal.ts';
import { isAtRest, type Run, shownStatus } from '../aggregates/run/state.ts';
import { lineTo } from '../aggregates/thread/state.ts';
import { busyPolicyOf } from '../commands/agents/find.ts';
import { cancelRun } from '../commands/cancel-run.ts';
import { eraseThread } from '../commands/erase.ts';
import { awaitRun, findRun, findThread, holderOf, runNotFound } from '../commands/find.ts';
import { patiently } from '../commands/patiently.ts';
import { type ResumeEntry, resumeRun } from '../commands/resume-run.ts';
import { startRun } from '../commands/start-run.ts';
import { publishEvent } from '../commands/triggers/publish.ts';
import { awaitBlocker } from '../commands/turn-wait.ts';
import { GATEWAYS, type Gateway } from '../gateways/http/exposure.ts';
import { type MessageView, messageView, type RunView, runView } from '../projections/views.ts';
import type { HostLogin } from './accounts/host-login.ts';
import type { App, SomeAgent } from './authoring/agent.ts';
import { callback, checkOptions } from './authoring/check-options.ts';
import type { FlowInput, FlowOutput, SomeFlow } from './authoring/flow/signature.ts';
import type { Recorded } from './authoring/recorded.ts';
import type { OutputOf, Schema } from './authoring/schema.ts';
import { type Engine, startEngine } from './engine.ts';
import {
  actorOf,
  answersOf,
  type CallOptions,
  eventOf,
  inputOf,
  type PublishOptions,
  type RunOptions,
  runOptionsOf,
  textOf,
  unwrap,
} from './library-requests.ts';
import { type Environment, readSettings } from './settings.ts';

/** A run that has succeeded has its agent's output. */
export type RunResult<Output = Json> = Omit<RunView, 'status' | 'output'> &
  ({ status: 'success'; output: Output } | { status: Exclude<RunView['status'], 'success'>; output: null });

/** An event, with one run for each flow that subscribes to its topic. */
export type PublishResult = { id: string; runs: { id: string; flow: string; status: RunView['status'] }[] };

type AnswerOf<Agent> = Agent extends { output?: infer Output extends Schema } ? Recorded<OutputOf<Output>> : Json;

type Answers<Served extends SomeAgent | SomeFlow> = {
  [Each in Served as Each['name']]: '~flow' extends keyof Each ? Recorded<FlowOutput<Each>> : AnswerOf<Each>;
};

type InputTo<Flows extends readonly SomeFlow[], Name> =
  {
    [Each in Flows[number] as Each['name']]: FlowInput<Each>;
  } extends Record<Name & string, infer Input>
    ? unknown extends Input
      ? string | object
      : Input
    : string | object;

export type Runtime<
  Agents extends readonly SomeAgent[] = readonly SomeAgent[],
  Flows extends readonly SomeFlow[] = [],
> = {
  /** Resolves when the run has ended or waits for a person, or as `queued` when the run ahead on its thread does. */
  run<Name extends keyof Answers<Agents[number] | Flows[number]>>(
    name: Name,
    input: InputTo<Flows, Name>,
    options?: RunOptions,
  ): Promise<RunResult<Answers<Agents[number] | Flows[number]>[Name]>>;
  /** Runs an agent that was saved over REST, whose name and output the types cannot know. */
  run(name: string, input: string | object, options: RunOptions & { workflowVersion: number }): Promise<RunResult>;
  get(runId: string, options?: CallOptions): Promise<RunResult>;
  /** Answers interrupts, and resolves as `run` does. */
  resume(runId: string, answers: ResumeEntry[], options?: CallOptions): Promise<RunResult>;
  cancel(runId: string, options?: CallOptions): Promise<RunResult>;
  /** Starts a run of each flow that subscribes to the topic. Resolves once they are recorded, and not when they end. */
  publish(topic: string, payload: unknown, options?: PublishOptions): Promise<PublishResult>;
  /** The thread's current line, oldest first. A turn's replies join it when its run ends. */
  messages(threadId: string, options?: CallOptions): Promise<MessageView[]>;
  /** Erases a thread and its runs for good. `erased` is false while that is still under way; it goes on by itself. */
  erase(threadId: string, options?: CallOptions): Promise<{ erased: boolean }>;
  /** The HTTP routes, to mount in any express app. */
  readonly router: RequestHandler;
  /** Lets running steps finish for a time, gives the unfinished runs back and closes the stores. */
  stop(): Promise<void>;
};

export type StartOptions = Partial<HostLogin> & {
  /** What `router` offers beside AG-UI, the caller's own threads and runs, and approvals. */
  expose?: readonly Gateway[];
  /** Settings that take the place of the process's own variables of the same names. */
  env?: Environment;
};

const MAX_AUTHENTICATE_MS = 600_000;

const StartOptions = z.strictObject({
  env: z.record(z.string(), z.string().optional()).optional(),
  expose: z
    .array(z.enum(GATEWAYS))
    .refine(
      (named) => named.includes('rest') || !named.includes('console'),
      "must have 'rest' beside 'console', which calls it",
    )
    .optional(),
  authenticate: callback.optional(),
  authenticateTimeoutMs: z.int().positive().max(MAX_AUTHENTICATE_MS).optional(),
});

export function runtimeOn<Agents extends readonly SomeAgent[], Flows extends readonly SomeFlow[]>({
  context,
  http,
  closing,
  stop,
}: Engine): Runtime<Agents, Flows> {
  const resultOf = (run: Run): RunResult =>
    run.erasedAt === undefined ? (structuredClone(runView(run)) as RunResult) : unwrap(runNotFound(run.id));
  const atRest = async (run: Run): Promise<RunResult> =>
    resultOf(isAtRest(run) ? run : await awaitRun(context, run.id, isAtRest, { signal: closing }));

  /** A run queued behind a question might never resolve, so the caller is told at once. */
  async function refuseIfWaiting(who: Principal, name: string, { threadId, runId = '' }: RunOptions): Promise<void> {
    if (threadId === undefined || busyPolicyOf(context, name) !== 'queue') return;
    const thread = await findThread(context, who, threadId);
    const holder = thread.ok && !thread.value.turns.has(runId) ? await holderOf(context, thread.value) : undefined;
    if (holder?.status !== 'waiting_input') return;
    unwrap(
      refused('THREAD_UNAVAILABLE', `Thread ${threadId} waits for an answer. Resume or cancel run ${holder.id} first.`),
    );
  }

  const whileOpen =
    <Arguments extends unknown[], Value>(method: (...given: Arguments) => Promise<Value>) =>
    async (...given: Arguments): Promise<Value> =>
      closing.aborted ? unwrap(refused('SERVICE_UNAVAILABLE', 'The runtime has been stopped.')) : method(...given);

  async function run(name: string, input: unknown, given?: RunOptions): Promise<RunResult> {
    const options = runOptionsOf(given);
    const request = { ...options, agentCode: textOf(name, 'name'), input: inputOf(input) };
    await refuseIfWaiting(options.principal, name, options);
    const { run: started } = unwrap(await startRun(context, request));
    const isBlocked =
      started.turn === 'awaited' && (await patiently(context, () => awaitBlocker(context, started, closing), closing));
    return isBlocked ? resultOf(started) : atRest(started);
  }

  async function resume(runId: string, answers: ResumeEntry[], options?: CallOptions): Promise<RunResult> {
    const who = actorOf(options);
    const { run } = unwrap(await resumeRun(context, who, textOf(runId, 'runId'), answersOf(answers, context.limits)));
    const result = await atRest(run);
    // An approver learns how the run stands, and nothing of what it says.
    return maySee(who, run.principal) ? result : { id: result.id, status: result.status, output: null, interrupts: [] };
  }

  async function publish(topic: string, payload: unknown, options?: PublishOptions): Promise<PublishResult> {
    const { eventId, runs } = unwrap(await publishEvent(context, eventOf(topic, payload, options)));
    return {
      id: eventId,
      runs: runs.map(({ run }) => ({ id: run.id, flow: run.origin.agentCode, status: shownStatus(run) })),
    };
  }

  async function messages(threadId: string, options?: CallOptions): Promise<MessageView[]> {
    const thread = unwrap(await findThread(context, actorOf(options), textOf(threadId, 'threadId')));
    return structuredClone(lineTo(thread, thread.head).map(({ message }) => messageView(message)));
  }

  const erase = async (threadId: string, options?: CallOptions): Promise<{ erased: boolean }> =>
    unwrap(await eraseThread(context, actorOf(options), textOf(threadId, 'threadId'), closing));

  const onRun = (command: typeof findRun) => async (runId: string, options?: CallOptions) =>
    resultOf(unwrap(await command(context, actorOf(options), textOf(runId, 'runId'))));

  return {
    run: whileOpen(run) as Runtime<Agents, Flows>['run'],
    get: whileOpen(onRun(findRun)),
    resume: whileOpen(resume),
    cancel: whileOpen(onRun(cancelRun)),
    publish: whileOpen(publish),
    messages: whileOpen(messages),
    erase: whileOpen(erase),
    get router() {
      return http.router;
    },
    stop: () => stop(),
  };
}

/** Checks the app and the settings, opens the stores, and takes up every unfinished run of the app's agents. */
export async function start<Agents extends readonly SomeAgent[] = [], Flows extends readonly SomeFlow[] = []>(
  app: App<Agents, Flows>,
  options: StartOptions = {},
): Promise<Runtime<Agents, Flows>> {
  // The copy is checked, because `process.env` is not a plain object.
  checkOptions(StartOptions, { ...options, env: { ...options.env } }, 'The options of start');
  const { env, expose = [], authenticate, authenticateTimeoutMs } = options;
  const login = authenticate && { authenticate, authenticateTimeoutMs };
  const engine = await startEngine(app, readSettings({ ...process.env, ...env }), { expose, login });
  return runtimeOn<Agents, Flows>(engine);
}
