import { isJsonObject, type JsonObject, parseJson } from '../../../aggregates/json.ts';
import type { ResumeEntry } from '../../../commands/resume-run.ts';
import type { Interrupt } from '../../../projections/views.ts';
import { exact, exactJson } from '../terminal.ts';
import { callText, WAITS_FOR } from '../wording.ts';

type Answer = Omit<ResumeEntry, 'interruptId'>;

/** A reply is a word and perhaps more. `read` gives undefined for one that does not clearly answer. */
type Question = { prompt: string; read(word: string, rest: string, line: string): Answer | undefined };

const resolved = (payload: JsonObject): Answer => ({ status: 'resolved', payload });

const APPROVAL: Question = {
  prompt: 'Approve? yes | no [REASON] | edit JSON: ',
  read(word, rest) {
    // "yes, but only half" is not a yes.
    if (/^y(es)?$/.test(word) && !rest) return resolved({ approved: true });
    if (/^no?$/.test(word)) return resolved({ approved: false, ...(rest && { reason: rest }) });
    const input = parseJson(rest);
    return /^e(dit)?$/.test(word) && isJsonObject(input) ? resolved({ approved: true, input }) : undefined;
  },
};

const UNKNOWN_OUTCOME: Question = {
  prompt: 'Check whether it took effect. done [RESULT] | failed | retry: ',
  read(action, rest) {
    if (action === 'done' && rest) return resolved({ action, result: parseJson(rest) ?? rest });
    return ['done', 'failed', 'retry'].includes(action) && !rest ? resolved({ action }) : undefined;
  },
};

const SKIP = '/skip';

/** The line is text, unless the question has a schema that asks for something else. */
const openQuestion = (schema: JsonObject): Question => {
  const wantsText = Object.keys(schema).length === 0 || schema.type === 'string';
  return {
    prompt: `Your answer${wantsText ? '' : `, as JSON that fits ${exactJson(schema)}`} (or ${SKIP}): `,
    read(_word, _rest, line) {
      if (line === SKIP) return { status: 'cancelled' };
      const json = wantsText ? undefined : parseJson(line);
      return line === '' ? undefined : { status: 'resolved', payload: json === undefined ? line : json };
    },
  };
};

const someoneElses = (who: string): Question => ({
  prompt: `Only ${who} can answer. Wait for that, or type withdraw: `,
  read: (word, rest) => (word === 'withdraw' && !rest ? { status: 'cancelled' } : undefined),
});

function questionOf({ reason, approverScope, responseSchema }: Interrupt): Question {
  if (reason === 'tool_outcome_unknown') return UNKNOWN_OUTCOME;
  if (reason === 'frontend_tool') return someoneElses('the front end');
  if (approverScope !== undefined) return someoneElses(`another user with the scope ${exact(approverScope)}`);
  return reason === 'input_required' ? openQuestion(responseSchema) : APPROVAL;
}

/** The input is never shortened: it is what the person approves. */
export const describeInterrupt = ({ reason, tool, input, proposedInput }: Interrupt): string =>
  `${WAITS_FOR[reason]} ${callText(tool, input)}` +
  (proposedInput === undefined
    ? ''
    : `\n  The schema made that of ${callText(tool, proposedInput)}, which is the form for an edit.`);

export const promptFor = (interrupt: Interrupt): string => questionOf(interrupt).prompt;

export function readAnswer(interrupt: Interrupt, line: string): ResumeEntry | undefined {
  const [, word = '', rest = ''] = /^([a-z]+)(?:[\s,:]+(.*))?$/is.exec(line) ?? [];
  const answer = questionOf(interrupt).read(word.toLowerCase(), rest, line.trim());
  return answer && { interruptId: interrupt.id, ...answer };
}
