import type { Definition, LoopConfig } from '../../definition/definition.ts';
import { holds } from '../../expression/cel.ts';
import type { InnerCommand } from '../commands.ts';
import { frameAt } from '../frames.ts';
import { scopeAt } from '../scope.ts';
import { pathIn, type Run, type Step, stepAt } from '../state.ts';
import { advance, badExpression, blame, fail, succeed, tooLarge } from './endings.ts';

function iterate({ path: parent, name }: Step, key: number, at: string): InnerCommand {
  const path = pathIn(parent, key);
  return advance([
    { type: 'StepScheduled', at, path, kind: 'iteration', name, inputFrom: parent },
    { type: 'StepStarted', at, path },
  ]);
}

/** Items are keyed by their index, from 0. */
export function advanceMap(run: Run, step: Step, at: string): InnerCommand {
  const { path, children } = step;
  const { map } = frameAt(run, path);
  if (map?.failedItem !== undefined) return fail(run, path, blame(stepAt(run, map.failedItem)), at);
  if (map?.unstarted) return iterate(step, children.size, at);

  const items = children.toArray().map((child) => stepAt(run, child));
  const results = items.flatMap(({ output, error }) => (error ? [] : [output ?? null]));
  const failures = items.flatMap(({ input, error }, index) => (error ? [{ index, item: input ?? null, error }] : []));
  const excess = tooLarge([...results, ...failures]);
  if (excess) return fail(run, path, excess, at);
  return succeed(path, { output: map?.collectsFailures ? { results, failures } : results }, at);
}

/** A loop's rounds are keyed from 1. Each gets the loop's input, and reads the round before as `previous`. */
export function advanceRounds(
  run: Run,
  definition: Definition,
  config: LoopConfig,
  step: Step,
  at: string,
): InnerCommand {
  const { path, children } = step;
  const lastPath = children.last();
  if (lastPath === undefined) return iterate(step, 1, at);
  const round = stepAt(run, lastPath);
  if (round.error) return fail(run, path, blame(round), at);
  const isDone = holds(config.until, scopeAt(run, definition, lastPath, round.output));
  if (isDone.problem !== undefined) return fail(run, path, badExpression('until', isDone.problem), at);
  if (!isDone.value && children.size < config.maxIterations) return iterate(step, children.size + 1, at);
  if (isDone.value || !config.failsWhenExhausted) return succeed(path, { outputFrom: lastPath }, at);
  const message = `Its condition still did not hold after ${config.maxIterations} rounds (max_iterations).`;
  return fail(run, path, { code: 'max_iterations', message }, at);
}
