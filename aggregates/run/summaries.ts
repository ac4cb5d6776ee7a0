import type { Summary } from '../thread/events.ts';
import type { RunEvent } from './events.ts';
import { type Run, type Step, stepAt } from './state.ts';

const summaryOf = ({ summarizes, status, output }: Step): Summary[] =>
  summarizes !== undefined && status === 'success' ? [{ through: summarizes, text: String(output) }] : [];

/** What the run has summarized, oldest first. It joins the thread when the turn ends, however that ends. */
export const summariesOf = (run: Run): Summary[] =>
  run.steps
    .valueSeq()
    .flatMap(summaryOf)
    .toArray()
    .sort((one, other) => one.through - other.through);

/** The newest summary that the loop had made before this step of its own. */
export function summaryBefore(run: Run, loop: Step, step: Step): Summary | undefined {
  return loop.children
    .take(loop.loop?.memory?.toSummarize?.length ?? 0)
    .map((path) => stepAt(run, path))
    .filter(({ sequence }) => sequence < step.sequence)
    .flatMap(summaryOf)
    .last();
}

/** Summaries are a loop's first steps. Each builds on the one before, so after a failure the rest wait for a later run. */
export function nextSummary(
  { path, name, children, loop }: Step,
  last: Step | undefined,
  at: string,
): RunEvent | undefined {
  const summarizes = loop?.memory?.toSummarize?.[children.size];
  if (summarizes === undefined || (last && (last.summarizes === undefined || last.error))) return undefined;
  return { type: 'StepScheduled', at, path: `${path}/summary-${children.size + 1}`, kind: 'model', name, summarizes };
}
