import { setMaxListeners } from 'node:events';
import { toolsIn } from '../../aggregates/definition/graph.ts';
import { digest } from '../../aggregates/digest.ts';
import type { Principal } from '../../aggregates/principal.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import { hasEnded, isAtRest, type Run } from '../../aggregates/run/state.ts';
import { requestCancel } from '../../commands/cancel-run.ts';
import { awaitRun, findRun } from '../../commands/find.ts';
import { forkRun } from '../../commands/fork.ts';
import { startRun } from '../../commands/start-run.ts';
import type { Engine } from '../engine.ts';
import type { Case, CaseResult, Take } from './case.ts';
import { takeOf } from './take.ts';

/** An app's code. Its worker performs only `ownRuns`. */
export type Side = { engine: Engine; ownRuns: Set<string> };

export type Plan = {
  evalId: string;
  /** Whom a run of a dataset's input acts for. */
  who: Principal;
  candidate: Side;
  /** Without it, a recorded run is its own baseline, and an input's is the candidate's code without the `changes`. */
  baseline?: Side;
  changes: { model?: string; instructions?: string };
  /** Runs nothing: each recorded run stands as the candidate. */
  scoreOnly: boolean;
  allowTools: string[];
  timeoutMs: number;
  concurrency: number;
};

type Role = 'baseline' | 'candidate';

export const hasBaseline = ({ baseline, changes, scoreOnly }: Plan, { runId }: Case): boolean =>
  !scoreOnly &&
  (runId !== undefined || baseline !== undefined || Object.values(changes).some((each) => each !== undefined));

/** Undefined for an agent that was saved over REST. */
export function toolsOf({ engine }: Side, { agentCode }: Case): string[] | undefined {
  const graph = engine.catalog.find(agentCode)?.definition.graph;
  return graph && [...toolsIn(graph)].map(({ name }) => name);
}

/** Runs and scores the cases of one eval. Each run's id is derived, so doing a case again finds what was done before. */
export class Trials {
  constructor(
    private readonly plan: Plan,
    private readonly stop: AbortSignal,
  ) {
    setMaxListeners(0, stop);
  }

  /** The results in the order of the cases. Undefined if it was stopped first. */
  async runAll(cases: readonly Case[], onDone: (count: number) => void): Promise<CaseResult[] | undefined> {
    const results: CaseResult[] = [];
    const waiting = cases.entries();
    let done = 0;
    const work = async (): Promise<void> => {
      for (const [index, each] of waiting) {
        const result = await this.runCase(each);
        if (this.stop.aborted) return;
        results[index] = result;
        onDone(++done);
      }
    };
    await Promise.all(Array.from({ length: Math.min(this.plan.concurrency, cases.length) }, work));
    return done === cases.length ? results : undefined;
  }

  private async runCase(each: Case): Promise<CaseResult> {
    const about = { id: each.id, evaluators: each.evaluators.map(({ name }) => name) };
    const runs = await this.runsOf(each);
    if (!runs.ok) return { ...about, baseline: null, candidate: null, error: runs.refusal.message };
    const { baseline, candidate } = runs.value;
    const takes = await Promise.all([baseline ? this.score(each, baseline) : null, this.score(each, candidate)]);
    return { ...about, baseline: takes[0], candidate: takes[1], error: null };
  }

  private async score({ evaluators, fields }: Case, run: Run): Promise<Take> {
    const { candidate, evalId } = this.plan;
    return takeOf(run, await candidate.engine.scoring.score(run, evaluators, { evalId, fields, stop: this.stop }));
  }

  private async runsOf(each: Case): Promise<Result<{ baseline?: Run; candidate: Run }>> {
    const { plan } = this;
    const isPaired = hasBaseline(plan, each);
    const first = await this.firstRunOf(each, isPaired ? 'baseline' : 'candidate');
    if (!first.ok) return first;
    if (!isPaired) return ok({ candidate: first.value });
    // Forking the recorded run, where there is one, lets its tools' results answer the candidate's calls too.
    const candidate = await this.fork(each, 'candidate', each.runId ?? first.value.id);
    return candidate.ok ? ok({ baseline: first.value, candidate: candidate.value }) : candidate;
  }

  private firstRunOf(each: Case, role: Role): Promise<Result<Run>> {
    const { who, candidate, baseline, allowTools } = this.plan;
    if (each.runId !== undefined) {
      return baseline ? this.fork(each, 'baseline', each.runId) : findRun(candidate.engine.context, who, each.runId);
    }
    const [side, runId] = [baseline ?? candidate, this.idOf(each, role)];
    const { agentCode, input } = each;
    const rehearsal = { allowedTools: allowTools };
    return this.perform(side, runId, () =>
      startRun(side.engine.context, { principal: who, agentCode, input, runId, triggerType: 'eval', rehearsal }),
    );
  }

  private fork(each: Case, role: Role, sourceId: string): Promise<Result<Run>> {
    const { plan } = this;
    const { who } = plan;
    const [side, changes] = role === 'baseline' && plan.baseline ? [plan.baseline, {}] : [plan.candidate, plan.changes];
    const newRunId = this.idOf(each, role);
    // A fork refuses the name of another agent's tool.
    const tools = toolsOf(side, each);
    const allowTools = plan.allowTools.filter((name) => !name.includes('.') || (tools?.includes(name) ?? true));
    const request = { ...changes, code: 'current', allowTools, newRunId, triggerType: 'eval' } as const;
    return this.perform(side, newRunId, () => forkRun(side.engine.context, who, sourceId, request));
  }

  private idOf({ id }: Case, role: Role): string {
    return `eval-${digest([this.plan.evalId, id, role]).slice(0, 24)}`;
  }

  /** Nobody answers a question in an eval, so a run that asks one is cancelled, as is one that takes too long. */
  private async perform(
    { engine: { context }, ownRuns }: Side,
    runId: string,
    start: () => Promise<Result<unknown>>,
  ): Promise<Result<Run>> {
    const { who, timeoutMs } = this.plan;
    const signal = this.stop;
    const stopped = refused('SERVICE_UNAVAILABLE', 'The eval was stopped.');
    if (signal.aborted) return stopped;
    ownRuns.add(runId);
    const started = (await context.runs.load(runId)).status === 'new' ? await start() : ok(undefined);
    if (!started.ok) return started;
    const rested = await awaitRun(context, runId, isAtRest, { signal, timeoutMs });
    if (!hasEnded(rested) && !signal.aborted) {
      const why = isAtRest(rested)
        ? 'It asked a person, and nobody answers in an eval.'
        : `It took over ${timeoutMs / 1000} s (--timeout).`;
      await requestCancel(context, who, runId, why);
      await awaitRun(context, runId, hasEnded, { signal });
    }
    if (signal.aborted) return stopped;
    ownRuns.delete(runId);
    return findRun(context, who, runId);
  }
}
