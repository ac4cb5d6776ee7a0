import type { Json } from '../../../aggregates/json.ts';
import { isOwner } from '../../../aggregates/principal.ts';
import type { Result } from '../../../aggregates/refusal.ts';
import type { Run } from '../../../aggregates/run/state.ts';
import { storedAgent } from '../../../commands/agents/find.ts';
import { cancelRun } from '../../../commands/cancel-run.ts';
import { awaitRun, findThread } from '../../../commands/find.ts';
import { answerOf, type ResumeEntry, resumeRun } from '../../../commands/resume-run.ts';
import { startRun } from '../../../commands/start-run.ts';
import { type FeedItem, runFeed } from '../../../projections/run-feed.ts';
import type { App } from '../../authoring/agent.ts';
import { compileApp } from '../../authoring/compile.ts';
import { type Engine, startEngine } from '../../engine.ts';
import { readSettings, type Settings } from '../../settings.ts';
import { loadAppQuietly } from '../app/load-app.ts';
import { DEV_USER } from '../dev-user.ts';
import { accepted, Mistake } from '../exit.ts';
import { commandLine } from '../invocation.ts';

/** Without a thread, a new one is opened. */
type Target = { path: string; agent?: string; thread?: string; workflowVersion?: number };

const THREAD_ID_LENGTH = 12;

const nameOneOf = (problem: string, names: Iterable<string>): Mistake =>
  new Mistake(`${problem} Name one of: ${[...names].join(', ')}. Text with spaces needs quotes.`);

function onlyAgentOf(app: App, { limits }: Settings): string {
  const names = [...compileApp(app, limits).keys()];
  if (names[0] === undefined || names.length > 1) throw nameOneOf('The app has several agents.', names);
  return names[0];
}

async function checkKnown({ catalog, context }: Engine, name: string): Promise<void> {
  if (catalog.agents.has(name) || (await storedAgent(context, name)).status !== 'new') return;
  throw nameOneOf(`There is no agent ${JSON.stringify(name)}.`, catalog.agents.keys());
}

/** The dev user's thread with one agent. Its worker takes no other run, so a server may share the store. */
export class Conversation {
  private constructor(
    readonly engine: Engine,
    private readonly ownRuns: Set<string>,
    private readonly path: string,
    readonly agentCode: string,
    readonly threadId: string,
    private readonly workflowVersion?: number,
  ) {}

  static async open({ path, agent, thread, workflowVersion }: Target): Promise<Conversation> {
    const settings = readSettings(process.env);
    const app = await loadAppQuietly(path, settings);
    const agentCode = agent ?? onlyAgentOf(app, settings);
    const ownRuns = new Set<string>();
    const engine = await startEngine(app, settings, { onlyRuns: ownRuns });
    try {
      const threadId = thread ?? engine.context.ids.hex(THREAD_ID_LENGTH);
      await checkKnown(engine, agentCode);
      return new Conversation(engine, ownRuns, path, agentCode, threadId, workflowVersion);
    } catch (error) {
      await engine.stop();
      throw error;
    }
  }

  /** What to type to come back to it. */
  get chatCommand(): string {
    return commandLine('chat', this.path, this.agentCode, '--thread', this.threadId);
  }

  /** The first run that another process left unfinished, which this one now works on if nobody else does. */
  async pickUp(): Promise<Run | undefined> {
    const { context } = this.engine;
    const thread = await findThread(context, DEV_USER, this.threadId);
    if (!thread.ok) return undefined;
    if (!isOwner(DEV_USER, thread.value.owner)) {
      throw new Mistake(`Thread ${this.threadId} is another user's. Choose another --thread.`);
    }
    const runId = thread.value.holder ?? thread.value.queue[0]?.runId;
    if (runId === undefined) return undefined;
    const run = await context.runs.load(runId);
    if (run.origin.agentCode !== this.agentCode) {
      throw new Mistake(`Thread ${this.threadId} has an unfinished run of ${run.origin.agentCode}. Name that agent.`);
    }
    this.ownRuns.add(run.id);
    return run;
  }

  async say(input: Json): Promise<Result<{ run: Run }>> {
    const { agentCode, workflowVersion, threadId, engine } = this;
    const runId = engine.context.ids.uuid();
    this.ownRuns.add(runId);
    return startRun(engine.context, {
      principal: DEV_USER,
      agentCode,
      workflowVersion,
      threadId,
      runId,
      input,
      triggerType: 'manual',
    });
  }

  answer(runId: string, entry: ResumeEntry): Promise<Result<unknown>> {
    return resumeRun(this.engine.context, DEV_USER, runId, [answerOf(entry)]);
  }

  async cancel(runId: string): Promise<Run> {
    return accepted(await cancelRun(this.engine.context, DEV_USER, runId));
  }

  /** Gives the run once it satisfies `isDone`, or as it stands when the signal aborts. */
  until(runId: string, isDone: (run: Run) => boolean, signal: AbortSignal): Promise<Run> {
    return awaitRun(this.engine.context, runId, isDone, { signal });
  }

  feed(runId: string, afterVersion: number, signal: AbortSignal): AsyncGenerator<FeedItem> {
    const { log, live, context } = this.engine;
    // The one reader is this process's own terminal, which must not be dropped for being slow.
    const sources = { log, live, watcher: context.signals, liveBufferBytes: Number.POSITIVE_INFINITY };
    return runFeed(sources, runId, afterVersion, signal, () => {});
  }
}
