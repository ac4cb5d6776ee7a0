import { hasEnded, type Run } from '../../../aggregates/run/state.ts';
import { findAgent } from '../../../commands/agents/find.ts';
import { findRun } from '../../../commands/find.ts';
import { flowInputOf } from '../../../commands/flow-input.ts';
import { appliesTo, type Evaluator } from '../../authoring/evaluator.ts';
import type { Engine } from '../../engine.ts';
import type { Case } from '../../eval/case.ts';
import { type DatasetCase, readDataset } from '../../eval/datasets/dataset.ts';
import { DatasetFault } from '../../eval/datasets/entry.ts';
import { DEV_USER } from '../dev-user.ts';
import { accepted, Mistake } from '../exit.ts';
import { matchingRuns, runFilterOf } from '../run-filters.ts';
import type { EvalOptions } from './options.ts';

/** Each case costs a run, so a filter alone must not take a year of them. */
const DEFAULT_RUNS = 100;

export function datasetOf({ dataset, limit }: EvalOptions): DatasetCase[] | undefined {
  try {
    return dataset === undefined ? undefined : readDataset(dataset).slice(0, limit);
  } catch (error) {
    throw error instanceof DatasetFault ? new Mistake(`${dataset}: ${error.message}`) : error;
  }
}

/** Turns what the user named into cases. All are checked before any is run. */
export class CaseFinder {
  constructor(
    private readonly engine: Engine,
    private readonly evaluators: readonly Evaluator[],
    private readonly options: EvalOptions,
  ) {}

  async named(ids: readonly string[]): Promise<Case[]> {
    const cases = new Map<string, Case>();
    for (const id of ids) {
      const found = await this.ofRunId(id);
      cases.set(found.id, found);
    }
    return [...cases.values()].slice(0, this.options.limit);
  }

  async inDataset(dataset: readonly DatasetCase[]): Promise<Case[]> {
    const cases: Case[] = [];
    const places = new Map<string, string>();
    for (const each of dataset) {
      try {
        const found = each.runId === undefined ? await this.ofInput(each) : await this.ofRunId(each.runId);
        // A run has one score for each evaluator in an eval, so a second row would be given the first row's.
        const earlier = found.runId && places.get(found.runId);
        if (earlier) throw new Mistake(`Its run is also that of ${earlier}. Keep one of them.`);
        if (found.runId) places.set(found.runId, each.place);
        cases.push({ ...found, id: each.id, fields: each.fields });
      } catch (error) {
        throw error instanceof Mistake
          ? new Mistake(`${this.options.dataset}: ${each.place}: ${error.message}`)
          : error;
      }
    }
    return cases;
  }

  /** The runs as they stood when the eval began, so that one which goes on later has the same cases. */
  async matching(startedAt: string): Promise<Case[]> {
    const { limit = DEFAULT_RUNS } = this.options;
    const filter = { ...runFilterOf(this.options, Date.parse(startedAt)), hasEnded: true };
    const cases: Case[] = [];
    for await (const { run_id, status, trigger_type, finished_at } of matchingRuns(this.engine.tables, filter)) {
      const isUnasked =
        trigger_type === 'eval' || trigger_type === 'fork' || (status === 'cancelled' && !filter.status);
      if (isUnasked || (finished_at ?? '') > startedAt) continue;
      const run = await findRun(this.engine.context, DEV_USER, run_id);
      if (run.ok && !(await this.objectionTo(run.value.origin))) cases.push(this.ofRun(run.value));
      if (cases.length === limit) break;
    }
    return cases;
  }

  private async ofRunId(id: string): Promise<Case> {
    const run = accepted(await findRun(this.engine.context, DEV_USER, id));
    const objection = hasEnded(run) ? await this.objectionTo(run.origin) : `It is still ${run.status}.`;
    if (objection) throw new Mistake(`Run ${id} cannot be evaluated. ${objection}`);
    return this.ofRun(run);
  }

  private ofRun({ id, origin }: Run): Case {
    return { id, runId: id, agentCode: origin.agentCode, fields: {}, evaluators: this.applyingTo(origin) };
  }

  private async ofInput({ id, fields, input, agent }: DatasetCase & { runId?: undefined }): Promise<Case> {
    if (this.options.scoreOnly) throw new Mistake('It has no run_id, and --score-only scores recorded runs.');
    const names = [...this.engine.catalog.agents.keys()];
    const agentCode = agent ?? this.options.agent ?? (names.length === 1 ? names[0] : undefined);
    if (agentCode === undefined)
      throw new Mistake(`Name its agent, with --agent or a column agent: ${names.join(', ')}.`);
    const objection = await this.objectionTo({ agentCode });
    if (objection) throw new Mistake(objection);
    const flow = this.engine.catalog.find(agentCode);
    const fits = flow && (await flowInputOf(this.engine.context, flow, input, undefined));
    if (fits) accepted(fits);
    return { id, input, agentCode, fields, evaluators: this.applyingTo({ agentCode }) };
  }

  private applyingTo(origin: Parameters<typeof appliesTo>[1]): Evaluator[] {
    return this.evaluators.filter((each) => appliesTo(each, origin));
  }

  private async objectionTo(origin: Parameters<typeof appliesTo>[1]): Promise<string | undefined> {
    const agent = this.options.scoreOnly ? undefined : await findAgent(this.engine.context, DEV_USER, origin.agentCode);
    if (agent && !agent.ok) return agent.refusal.message;
    return this.applyingTo(origin).length === 0
      ? `No evaluator applies to this run of ${origin.agentCode}.`
      : undefined;
  }
}
