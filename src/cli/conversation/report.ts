import { asText } from '../../../aggregates/json.ts';
import type { Run } from '../../../aggregates/run/state.ts';
import { openInterrupts, runView } from '../../../projections/views.ts';
import { EXIT, type ExitCode } from '../exit.ts';
import { print, printJson, warn } from '../terminal.ts';
import { describeInterrupt } from './questions.ts';

/** Of a run that has ended, or waits for a person. */
export function report(run: Run, howToAnswer: string, json?: boolean): ExitCode {
  const view = runView(run);
  if (json) printJson(view);
  if (run.status === 'success') {
    if (!json) print(asText(view.output));
    return EXIT.ok;
  }
  if (run.status !== 'waiting_input') {
    warn(`Run ${run.id} ${run.status === 'failed' ? `failed: ${view.error?.message}` : 'was cancelled.'}`);
    return EXIT.failed;
  }
  for (const interrupt of openInterrupts(run)) {
    warn(`Run ${run.id} waits for ${describeInterrupt(interrupt)}`);
    if (interrupt.question && interrupt.message) warn(`It asks: ${interrupt.message}`);
  }
  warn(`To answer: ${howToAnswer}`);
  return EXIT.waiting;
}
