import { asText } from '../../json.ts';
import type { AssistantMessage } from '../../message.ts';
import { resultId } from '../derived-ids.ts';
import { CALL } from '../direct-call.ts';
import { type Run, type Step, stepAt } from '../state.ts';

/** Of the arguments, and of the result. The run keeps both whole. */
const MAX_QUOTED = 8000;

const quoted = (text: string): string =>
  text.length > MAX_QUOTED ? `${text.slice(0, MAX_QUOTED).toWellFormed()}… (cut)` : text;

function fateOf({ status, call, output, error }: Step): string {
  const why = quoted(error?.message ?? '');
  if (status === 'success') return `was approved and carried out. Result: ${quoted(asText(output ?? null))}`;
  if (status === 'unknown') return `was approved, but may or may not have taken effect. ${why}`;
  if (status === 'failed') return `was approved, but failed. ${why}`;
  return `${call?.approved ? 'was approved, but not' : 'was not'} carried out. ${why}`;
}

/** What a deferred call's run tells its thread. It names the arguments that ran, which an approver may have edited. */
export function outcomeMessageOf(run: Run): AssistantMessage {
  const step = stepAt(run, CALL);
  const text = `The request ${step.name} ${quoted(JSON.stringify(step.input ?? null))} ${fateOf(step)}`;
  return { id: resultId(run, CALL), role: 'assistant', parts: [{ type: 'text', text }], isOutcome: true };
}
