import { isJsonObject, type Json, type JsonObject, parseJson } from '../../../aggregates/json.ts';
import { problemsAgainst } from '../../../aggregates/json-schema.ts';
import type { ResumeEntry } from '../../../commands/resume-run.ts';
import type { Interrupt } from '../../../projections/views.ts';
import { exact, exactJson } from '../terminal.ts';
import { callText, WAITS_FOR } from '../wording.ts';

type Answer = Omit<ResumeEntry, 'interruptId'>;

/** Most replies are a word and perhaps more. `read` gives undefined for one that does not clearly answer. */
type Question = { prompt: string; read(word: string, rest: string, line: string): Answer | undefined };

const resolved = (payload: Json): Answer => ({ status: 'resolved', payload });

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

/** The first reading that fits. Only a schema that takes no text makes a number of 1001, or true of "yes". */
function payloadOf(line: string, schema: JsonObject): Json | undefined {
  const json = parseJson(line);
  if (json === undefined && line.startsWith('{')) return undefined;
  const truth = /^(y|yes|n|no)$/i.test(line) ? /^y/i.test(line) : undefined;
  const readings = (/^[{["]/.test(line) ? [json, line] : [line, json, truth]).filter((each) => each !== undefined);
  return readings.find((each) => problemsAgainst(schema, each).length === 0) ?? readings[0];
}

const SKIP = '/skip';

const formOf = ({ $schema: _draft, ...form }: JsonObject): string =>
  Object.keys(form).length === 0 || form.type === 'string' ? '' : `, as JSON that fits ${exactJson(form)}`;

const openQuestion = (schema: JsonObject): Question => ({
  prompt: `Your answer${formOf(schema)} (or ${SKIP}): `,
  read(_word, _rest, line) {
    if (line === SKIP) return { status: 'cancelled' };
    const payload = line === '' ? undefined : payloadOf(line, schema);
    return payload === undefined ? undefined : resolved(payload);
  },
});

const someoneElses = (who: string): Question => ({
  prompt: `Only ${who} can answer. Wait for that, or type withdraw: `,
  read: (word, rest) => (word === 'withdraw' && !rest ? { status: 'cancelled' } : undefined),
});

function questionOf({ reason, approverScope, responseSchema }: Interrupt): Question {
  if (reason === 'tool_outcome_unknown') return UNKNOWN_OUTCOME;
  if (reason === 'frontend_tool') return someoneElses('the front end');
  if (approverScope === undefined) return reason === 'input_required' ? openQuestion(responseSchema) : APPROVAL;
  const who = `another user with the scope ${exact(approverScope)}`;
  if (reason === 'tool_call') return someoneElses(who);
  return { prompt: `Only ${who} can answer. Wait for that: `, read: () => undefined };
}

/** The input is never shortened: it is what the person approves. */
export function describeInterrupt(interrupt: Interrupt): string {
  const { reason, question, tool = '', input, proposedInput } = interrupt;
  if (question) return `${WAITS_FOR[reason]} ${exact(question.name)}`;
  const call = `${WAITS_FOR[reason]} ${callText(tool, input)}`;
  return proposedInput === undefined
    ? call
    : `${call}\n  The schema made that of ${callText(tool, proposedInput)}, which is the form for an edit.`;
}

export const promptFor = (interrupt: Interrupt): string => questionOf(interrupt).prompt;

export function readAnswer(interrupt: Interrupt, line: string): ResumeEntry | undefined {
  const [, word = '', rest = ''] = /^([a-z]+)(?:[\s,:]+(.*))?$/is.exec(line) ?? [];
  const answer = questionOf(interrupt).read(word.toLowerCase(), rest, line.trim());
  return answer && { interruptId: interrupt.id, ...answer };
}
