import type { Json } from '../../aggregates/json.ts';
import { changedStep } from '../../aggregates/run/changed.ts';
import { parentOf, ROOT, type Run, type Step, stepAt } from '../../aggregates/run/state.ts';
import { inputAt } from '../../aggregates/run/step-values.ts';

// The log holds a value once, however many steps pass it on. A row has a copy only if it is short, or else a loop over a
// large input would fill the tables with it.

const MAX_COPIED_CHARACTERS = 4096;

const lengths = new WeakMap<object, number>();

function isLong(value: Json | undefined): boolean {
  if (typeof value !== 'object' || value === null) return String(value).length > MAX_COPIED_CHARACTERS;
  const length = lengths.get(value) ?? JSON.stringify(value).length;
  lengths.set(value, length);
  return length > MAX_COPIED_CHARACTERS;
}

const pointer = (path: string, column: 'input' | 'output'): Json => ({
  refold_omitted: 'passed_on',
  step_key: path === ROOT ? null : path,
  column,
});

/** A schema or an approver may have changed it since. An item of a map is a value of its own. */
function inputOf(run: Run, { path, input, inputFrom }: Step): Json | undefined {
  if (inputFrom === undefined || !isLong(input)) return input;
  if (inputFrom !== parentOf(path))
    return input === stepAt(run, inputFrom).output ? pointer(inputFrom, 'output') : input;
  return input === inputAt(run, inputFrom) ? pointer(inputFrom, 'input') : input;
}

function outputOf(run: Run, { path, kind, output, children }: Step): Json | undefined {
  const passesOn = kind === 'sleep' || kind === 'iteration' || kind === 'loop' || kind === 'flow';
  if (!passesOn || !isLong(output)) return output;
  if (kind === 'sleep') return pointer(path, 'input');
  const source = children.findLast((child) => stepAt(run, child).output === output);
  return source === undefined ? output : pointer(source, 'output');
}

/** The step with a pointer in place of each long value that another row holds. */
export const withoutCopies = (run: Run, step: Step): Step =>
  changedStep(step, { input: inputOf(run, step), output: outputOf(run, step) });
