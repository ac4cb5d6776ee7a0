import { z } from 'zod';
import { copyOf, type JsonObject } from '../../aggregates/json.ts';
import type { Score } from '../../aggregates/run/evaluation-events.ts';
import { scoreOf } from '../../aggregates/run/evaluations.ts';
import { type Run, threadReadBy } from '../../aggregates/run/state.ts';
import { aboutRun, withFields } from '../../projections/log-fields.ts';
import { type ScoredRun, scoredRun } from '../../projections/scored-run.ts';
import { type Evaluator, samples } from '../authoring/evaluator.ts';
import type { HideSecrets } from '../secrets.ts';
import type { ProviderTurns } from '../worker/models/provider-turns.ts';
import type { Surroundings } from '../worker/surroundings.ts';
import { answerWithin, describeThrown, remark, type Settled, settle } from '../worker/user-code.ts';
import { persistently } from '../worker/waiting.ts';
import { Questioning } from './questioning.ts';

/** `fields` are those of the dataset's case. */
type Occasion = { evalId?: string; fields?: JsonObject; stop: AbortSignal };

type Outcome = Pick<Score, 'status' | 'score' | 'content'>;

const Value = z.union([z.boolean(), z.number().min(0).max(1)]);
const Verdict = z.union([
  z.object({ score: Value, reason: z.string().optional() }),
  Value.transform((score) => ({ score, reason: undefined })),
]);

const failed = (error: string): Outcome => ({ status: 'failed', content: { error } });

function outcomeOf(ending: Settled, hideSecrets: HideSecrets): Outcome {
  if ('thrown' in ending) return failed(describeThrown(ending.thrown, hideSecrets));
  const { value } = ending;
  if (value === null) return { status: 'skipped' };
  const { data } = Verdict.safeParse(value);
  if (!data) {
    const given = typeof value === 'number' || value === undefined ? value : `another ${typeof value}`;
    return failed(`A scorer must give a number from 0 to 1, a boolean, { score, reason } or null. It gave ${given}.`);
  }
  const content = data.reason ? { result: { reason: remark(data.reason, hideSecrets) } } : undefined;
  return { status: 'success', score: Number(data.score), content };
}

/** Runs the app's scorers on runs that have ended, and records what they give. */
export class Scoring {
  constructor(
    private readonly surroundings: Surroundings,
    private readonly turns: ProviderTurns,
  ) {}

  /** A person's change of mind says nothing of the agent, so a cancelled run is passed over. */
  async scoreLive(run: Run, stop: AbortSignal): Promise<void> {
    const evaluators = this.surroundings.catalog.evaluators.filter((each) => samples(each, run.origin));
    if (run.status !== 'cancelled') await this.score(run, evaluators, { stop });
  }

  /** Gives each evaluator's score, which may be on record already. One that `stop` cuts off is left out, and unrecorded. */
  async score(run: Run, evaluators: readonly Evaluator[], occasion: Occasion): Promise<Score[]> {
    const { context } = this.surroundings;
    const logger = withFields(this.surroundings.logger, aboutRun(run));
    const { evalId, stop: signal } = occasion;
    const threadId = threadReadBy(run);
    const shown = scoredRun(run, threadId === undefined ? undefined : await context.threads.load(threadId));
    const scoreBy = async (evaluator: Evaluator): Promise<Score[]> => {
      const earlier = scoreOf(run, evaluator.name, evalId);
      if (earlier) return [earlier];
      const score = await this.ask(evaluator, shown, occasion);
      if (!score) return [];
      await persistently({ ...context, logger, signal }, () => context.runs.send(run.id, { type: 'ScoreRun', score }));
      return [score];
    };
    return (await Promise.all(evaluators.map(scoreBy))).flat();
  }

  private async ask(
    evaluator: Evaluator,
    run: ScoredRun,
    { evalId, fields = {}, stop }: Occasion,
  ): Promise<Score | undefined> {
    const { context, hideSecrets } = this.surroundings;
    const { name, timeoutMs = context.limits.toolTimeoutMs } = evaluator;
    const over = new AbortController();
    const questioning = new Questioning(this.surroundings, this.turns, over.signal);
    const own = copyOf(fields);
    const given = { expected: own.expected ?? undefined, fields: own, ask: questioning.ask, signal: over.signal };
    const scoring = settle(() => evaluator.score(copyOf(run), given));
    const ending = await answerWithin(context.timers, timeoutMs, scoring, stop);
    over.abort();
    if (!ending && stop.aborted) return undefined;
    const outcome = ending
      ? outcomeOf(ending, hideSecrets)
      : failed(`It took over ${timeoutMs} ms (timeoutMs, by default LIMIT_TOOL_TIMEOUT_MS).`);
    return { evaluator: name, evalId, ...outcome, judging: questioning.judging };
  }
}
