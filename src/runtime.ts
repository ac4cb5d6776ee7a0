import type { Router } from 'express';
import { z } from 'zod';
import { PrincipalId } from '../aggregates/identifiers.ts';
import { type Json, toJson } from '../aggregates/json.ts';
import { APP_PRINCIPAL, maySee, type Principal } from '../aggregates/principal.ts';
import { invalid, problemsOf, type Refusal, type RefusalCode, type Result, refused } from '../aggregates/refusal.ts';
import { isAtRest, type Run } from '../aggregates/run/state.ts';
import { lineTo } from '../aggregates/thread/state.ts';
import { cancelRun } from '../commands/cancel-run.ts';
import { awaitRun, findRun, findThread, holderOf } from '../commands/find.ts';
import { answerOf, ResumeEntry, resumeRun } from '../commands/resume-run.ts';
import { startRun } from '../commands/start-run.ts';
import { type MessageView, messageView, type RunView, runView } from '../projections/views.ts';
import type { App, SomeAgent } from './authoring/agent.ts';
import { type Engine, startEngine } from './engine.ts';
import { type Environment, readSettings } from './settings.ts';

/** What the runtime throws when it refuses a request. `code` is the one that REST would give. */
export class RefusalError extends Error {
  override readonly name = 'RefusalError';
  readonly code: RefusalCode;

  constructor({ code, message }: Refusal) {
    super(message);
    this.code = code;
  }
}

/** A run that has succeeded has its agent's output. */
export type RunResult<Output = Json> = Omit<RunView, 'status' | 'output'> &
  ({ status: 'success'; output: Output } | { status: Exclude<RunView['status'], 'success'>; output: null });

export type CallOptions = {
  /** Who acts. By default the app itself does, as an admin with every scope. */
  principal?: Pick<Principal, 'id'> & Partial<Principal>;
};

export type RunOptions = CallOptions & {
  /** Continues this conversation, or opens it. Without one the run stands alone. */
  threadId?: string;
  /** The same id and input again gives the first run. */
  runId?: string;
  /** Branches the thread after this run. */
  parentRunId?: string;
};

type OutputOf<Agent> = Agent extends { output?: infer Schema extends z.ZodType } ? z.output<Schema> : Json;

export type Runtime<Agents extends readonly SomeAgent[] = readonly SomeAgent[]> = {
  /** Resolves when the run has ended or waits for a person. */
  run<Name extends Agents[number]['name']>(
    name: Name,
    input: string | object,
    options?: RunOptions,
  ): Promise<RunResult<OutputOf<Extract<Agents[number], { name: Name }>>>>;
  get(runId: string, options?: CallOptions): Promise<RunResult>;
  /** Answers interrupts, and resolves as `run` does. */
  resume(runId: string, answers: ResumeEntry[], options?: CallOptions): Promise<RunResult>;
  cancel(runId: string, options?: CallOptions): Promise<RunResult>;
  /** The thread's current line, oldest first. A turn's replies join it when its run ends. */
  messages(threadId: string, options?: CallOptions): Promise<MessageView[]>;
  /** The HTTP routes, to mount in any express app. */
  router: Router;
  /** Lets running steps finish, gives the unfinished runs back and closes the stores. */
  stop(): Promise<void>;
};

export type StartOptions = {
  /** Settings that take the place of the process's own variables of the same names. */
  env?: Environment;
};

const Caller = z.strictObject({
  id: PrincipalId,
  tenant: PrincipalId.optional(),
  roles: z.array(z.string()).default([]),
  scopes: z.array(z.string()).default([]),
  attributes: z.record(z.string(), z.json()).default({}),
});

function unwrap<Value>(result: Result<Value>): Value {
  if (result.ok) return result.value;
  throw new RefusalError(result.refusal);
}

function parse<Value>(schema: z.ZodType<Value>, value: unknown, name: string): Value {
  const parsed = schema.safeParse(value);
  return parsed.success ? parsed.data : unwrap(invalid(...problemsOf(parsed.error, name)));
}

// A `principal` that is there but undefined is a failed look-up, and must not become the app itself.
const actor = (options: CallOptions = {}): Principal =>
  'principal' in options ? parse(Caller, options.principal, 'principal') : APP_PRINCIPAL;

function runtimeOn({ context, router, closing, stop }: Engine): Runtime {
  const resultOf = (run: Run): RunResult => structuredClone(runView(run)) as RunResult;
  const atRest = async (run: Run): Promise<RunResult> =>
    resultOf(isAtRest(run) ? run : await awaitRun(context, run.id, isAtRest, { signal: closing }));

  /** A run queued behind a question might never resolve, so the caller is told at once. */
  async function refuseIfWaiting(who: Principal, name: string, { threadId, runId = '' }: RunOptions): Promise<void> {
    if (threadId === undefined || context.catalog.find(name)?.definition.onBusy !== 'queue') return;
    const thread = await findThread(context, who, threadId);
    const holder = thread.ok && !thread.value.turns.has(runId) ? await holderOf(context, thread.value) : undefined;
    if (holder?.status !== 'waiting_input') return;
    unwrap(
      refused('THREAD_UNAVAILABLE', `Thread ${threadId} waits for an answer. Resume or cancel run ${holder.id} first.`),
    );
  }

  return {
    async run(name, input, options = {}) {
      const principal = actor(options);
      const { threadId, runId, parentRunId } = options;
      await refuseIfWaiting(principal, name, options);
      const request = { principal, agentCode: name, input: toJson(input), threadId, runId, parentRunId };
      return atRest(unwrap(await startRun(context, request)).run) as Promise<never>;
    },
    get: async (runId, options) => resultOf(unwrap(await findRun(context, actor(options), runId))),
    async resume(runId, answers, options) {
      const who = actor(options);
      const entries = parse(z.array(ResumeEntry), toJson(answers), 'resume');
      const { run } = unwrap(await resumeRun(context, who, runId, entries.map(answerOf)));
      const result = await atRest(run);
      // An approver learns how the run stands, and nothing of what it says.
      return maySee(who, run.principal)
        ? result
        : ({ id: result.id, status: result.status, output: null, interrupts: [] } as RunResult);
    },
    cancel: async (runId, options) => resultOf(unwrap(await cancelRun(context, actor(options), runId))),
    async messages(threadId, options) {
      const thread = unwrap(await findThread(context, actor(options), threadId));
      return lineTo(thread, thread.head).map(({ message }) => messageView(message));
    },
    router,
    stop: () => stop(),
  };
}

/** Checks the app and the settings, opens the stores, and takes up every unfinished run of the app's agents. */
export async function start<Agents extends readonly SomeAgent[]>(
  app: App<Agents>,
  options: StartOptions = {},
): Promise<Runtime<Agents>> {
  const engine = await startEngine(app, readSettings({ ...process.env, ...options.env }));
  return runtimeOn(engine) as Runtime<Agents>;
}
