import { parseModelName } from '../../../aggregates/model-name.ts';
import type { Case } from '../../eval/case.ts';
import { hasBaseline, type Plan, toolsOf } from '../../eval/trials.ts';
import { accepted, Mistake } from '../exit.ts';
import type { EvalOptions } from './options.ts';

/** Refuses what would otherwise go wrong only after the baseline has been paid for. */
export function checkPlan(plan: Plan, cases: readonly Case[], { maxDrop }: EvalOptions): void {
  if (cases.length === 0) throw new Mistake('No run matches that has ended, and to which an evaluator applies.');
  if (maxDrop && !cases.some((each) => hasBaseline(plan, each))) {
    throw new Mistake(
      '--max-drop needs a baseline: recorded runs to run again, --baseline, --model or --instructions.',
    );
  }
  if (plan.scoreOnly) return;
  const { candidate, changes, allowTools } = plan;
  const oneOfEachAgent = [...new Map(cases.map((each) => [each.agentCode, each])).values()];
  const choice = changes.model === undefined ? {} : parseModelName(changes.model);
  const { catalog } = candidate.engine;
  for (const { agentCode } of oneOfEachAgent) {
    accepted(catalog.checkModel(agentCode, choice));
    const asking = new Set(catalog.models.ofAgent(agentCode, {}).map(({ path }) => path)).size;
    if (changes.instructions !== undefined && catalog.find(agentCode) && asking !== 1) {
      throw new Mistake(
        `--instructions are for one step that asks a model, and ${agentCode} has ${asking}. Edit the app, and name the old one with --baseline.`,
      );
    }
  }
  const tools = [...new Set(oneOfEachAgent.flatMap((each) => toolsOf(candidate, each) ?? allowTools))];
  const unknown = allowTools.find((name) => name.includes('.') && !tools.includes(name));
  if (unknown !== undefined)
    throw new Mistake(`--allow ${unknown} is none of these cases' tools: ${tools.join(', ')}.`);
}
