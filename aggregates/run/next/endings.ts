import { type Json, nestsDeeperThan } from '../../json.ts';
import type { InnerCommand } from '../commands.ts';
import type { Failure, RunEvent } from '../events.ts';
import { frameAt } from '../frames.ts';
import { ROOT, type Run, type Step } from '../state.ts';
import { stopRequested } from '../step-events.ts';
import { failure } from './wind-down.ts';

/** Of a value that is put together from others. Joins could otherwise double one at every node. */
const MAX_GATHERED_CHARACTERS = 32 * 1024 * 1024;
const MAX_GATHERED_DEPTH = 576;

export const advance = (events: RunEvent[]): InnerCommand => ({ type: 'AdvanceSteps', events });

export type Output = { outputFrom: string } | { output: Json };

/** Ends a step with children, or the graph itself. */
export function succeed(path: string, result: Output, at: string): InnerCommand {
  const outputFrom = 'outputFrom' in result ? result.outputFrom : undefined;
  const content = 'output' in result ? result : undefined;
  return path === ROOT
    ? { type: 'ConcludeRun', outcome: { status: 'success', ...content }, outputFrom }
    : advance([{ type: 'StepEnded', at, path, status: 'success', outputFrom, content }]);
}

/** Fails it at once if nothing is open within it, and otherwise once that has ended. */
export const fail = (run: Run, path: string, error: Failure, at: string): InnerCommand =>
  frameAt(run, path).open.isEmpty()
    ? failure(path, error, at)
    : advance([stopRequested(at, path, { error, sparesEffects: true })]);

/** A step's error as those above it tell it: with the path where it began. An agent has only the one. */
export function blame({ path, kind, error }: Step): Failure {
  const { code, message } = error ?? { code: 'cancelled', message: 'It was cancelled.' };
  const isPlaced = kind === 'agent_loop' || message.startsWith(`${path}/`) || message.startsWith(`${path}: `);
  return { code, message: isPlaced ? message : `${path}: ${message}` };
}

export const badExpression = (where: string, problem: string): Failure => ({
  code: 'expression_error',
  message: `${where}: ${problem}`,
});

export function tooLarge(values: Iterable<Json>): Failure | undefined {
  let characters = 0;
  for (const value of values) {
    characters += nestsDeeperThan(value, MAX_GATHERED_DEPTH) ? Number.POSITIVE_INFINITY : JSON.stringify(value).length;
    if (characters <= MAX_GATHERED_CHARACTERS) continue;
    const limits = `${MAX_GATHERED_CHARACTERS} characters or ${MAX_GATHERED_DEPTH} levels`;
    return { code: 'invalid_result', message: `The outputs together exceed ${limits}. Pass on ids instead of data.` };
  }
  return undefined;
}
