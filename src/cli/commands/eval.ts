import { Console } from 'node:console';
import { writeFileSync } from 'node:fs';
import { findEval } from '../../../commands/evals.ts';
import { startEngine } from '../../engine.ts';
import type { Case } from '../../eval/case.ts';
import type { DatasetCase } from '../../eval/datasets/dataset.ts';
import { junitOf } from '../../eval/junit.ts';
import { type Report, reportOf } from '../../eval/report.ts';
import { type Plan, type Side, Trials } from '../../eval/trials.ts';
import { readSettings, type Settings } from '../../settings.ts';
import { logLeakedRejections } from '../app/leaked-rejections.ts';
import { loadApp } from '../app/load-app.ts';
import { DEV_USER } from '../dev-user.ts';
import { CaseFinder, datasetOf } from '../eval/cases.ts';
import { barsOf, checkEvalOptions, chosenEvaluators, type EvalOptions } from '../eval/options.ts';
import { checkPlan } from '../eval/plan-check.ts';
import { reportText } from '../eval/report-text.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { progressBar } from '../progress.ts';
import { stopSignal } from '../signals.ts';
import { print, printJson, warn } from '../terminal.ts';

type Request = { ids: string[]; dataset?: DatasetCase[]; options: EvalOptions };

async function openSide(path: string, settings: Settings): Promise<Side> {
  const ownRuns = new Set<string>();
  return { engine: await startEngine(await loadApp(path, settings), settings, { onlyRuns: ownRuns }), ownRuns };
}

/** All that decides which runs an eval makes and how they are scored, as far as that can be known without running. */
function identityOf({ ids, dataset, options }: Request, sides: readonly Side[]): unknown {
  const { threshold: _t, maxDrop: _m, junit: _j, json: _o, concurrency: _c, afresh: _a, ...asked } = options;
  const code = sides.map(({ engine: { catalog } }) => ({
    agents: [...catalog.agents].map(([name, { checksum }]) => [
      checksum,
      catalog.models.ofAgent(name, {}).map(({ model }) => model.ok && [model.value.provider, model.value.model]),
    ]),
    evaluators: catalog.evaluators.map(({ name, score }) => [name, String(score)]),
  }));
  return { ids, dataset, asked, code };
}

async function runCases(plan: Plan, cases: readonly Case[], stop: AbortSignal): ReturnType<Trials['runAll']> {
  const bar = progressBar(process.stderr);
  const show = (done: number): void =>
    bar.show({ stage: 'Evaluating', fraction: done / cases.length, detail: `${done} of ${cases.length} cases` });
  show(0);
  return new Trials(plan, stop).runAll(cases, show).finally(bar.clear);
}

function deliver(report: Report, { json, junit }: EvalOptions): void {
  if (json) printJson(report);
  else print(reportText(report));
  try {
    if (junit !== undefined) writeFileSync(junit, junitOf(report));
  } catch (error) {
    throw new Mistake(`--junit: ${(error as Error).message}. Run it again with another file: the scores are kept.`);
  }
}

async function evaluateOn(request: Request, candidate: Side, baseline: Side | undefined): Promise<ExitCode> {
  const stop = stopSignal();
  const { ids, dataset, options } = request;
  const { model, instructions, scoreOnly = false, allow: allowTools = [], concurrency, afresh = false } = options;
  const { engine } = candidate;
  const evaluators = chosenEvaluators(engine.catalog.evaluators, options.evaluator);
  const identity = identityOf(request, baseline ? [candidate, baseline] : [candidate]);
  const { evalId, startedAt, isResumed, begin, finish } = await findEval(engine.context, identity, afresh);
  const finder = new CaseFinder(engine, evaluators, options);
  const cases = await (dataset
    ? finder.inDataset(dataset)
    : ids.length > 0
      ? finder.named(ids)
      : finder.matching(startedAt));
  const changes = { model, instructions };
  const timeoutMs = options.timeout * 1000;
  const plan = { evalId, who: DEV_USER, candidate, baseline, changes, scoreOnly, allowTools, timeoutMs, concurrency };
  checkPlan(plan, cases, options);
  const names = evaluators.filter((each) => cases.some((one) => one.evaluators.includes(each))).map(({ name }) => name);
  const bars = barsOf(options, names);

  await begin();
  if (isResumed) warn(`Going on with eval ${evalId}, begun at ${startedAt}. --afresh begins it anew.`);
  const results = await runCases(plan, cases, stop);
  if (!results) {
    warn('The eval was interrupted. Run the same command to go on with it.');
    return EXIT.interrupted;
  }
  const report = reportOf(evalId, results, names, bars);
  deliver(report, options);
  await finish();
  return report.passed ? EXIT.ok : EXIT.failed;
}

export default async function evaluate(path: string, ids: string[], options: EvalOptions): Promise<ExitCode> {
  checkEvalOptions(ids, options);
  const request = { ids, dataset: datasetOf(options), options };
  const settings = readSettings(process.env);
  logLeakedRejections(settings);
  // Standard output is for the report, and not for what the app logs.
  Object.assign(console, new Console(process.stderr));
  const candidate = await openSide(path, settings);
  let baseline: Side | undefined;
  try {
    baseline = options.baseline === undefined ? undefined : await openSide(options.baseline, settings);
    return await evaluateOn(request, candidate, baseline);
  } finally {
    await Promise.all([candidate.engine.stop(), baseline?.engine.stop()]);
  }
}
