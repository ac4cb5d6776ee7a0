import { isDeepStrictEqual } from 'node:util';
import { isAgent } from '../aggregates/definition/graph.ts';
import { type InputMessage, isConversation, questionOf } from '../aggregates/input.ts';
import { type Json, nestsDeeperThan, parseJson } from '../aggregates/json.ts';
import { invalid, ok, type Result } from '../aggregates/refusal.ts';
import type { Context } from './context.ts';
import type { CatalogEntry } from './ports.ts';

/** What text may stand for, best first: the JSON that it spells, the text itself, and a message. */
function readings({ limits }: Context, text: string): Json[] {
  const spelt = parseJson(text);
  const isStructured = typeof spelt === 'object' && spelt !== null && !nestsDeeperThan(spelt, limits.jsonDepth);
  return isStructured ? [spelt, text] : [{ message: text }, text];
}

/** What a flow's graph gets, where that is not the run's input itself. A chat sends only text, whatever the flow takes. */
export async function flowInputOf(
  context: Context,
  { definition, parseInput }: CatalogEntry,
  input: Json,
  history: readonly InputMessage[] = [],
): Promise<Result<Json | undefined>> {
  if (isAgent(definition)) return ok(undefined);
  // To answer again is to send no new message.
  const answersAgain = isConversation(input) && input.messages.length === 0;
  const asked = answersAgain ? ({ messages: history.filter(({ role }) => role === 'user').slice(-1) } as Json) : input;
  if (!parseInput) return ok(answersAgain ? asked : undefined);

  const isText = typeof asked === 'string' || isConversation(asked);
  const candidates = isText ? [...readings(context, questionOf(asked)), asked] : [asked];
  let refusal: Result<never> | undefined;
  for (const candidate of typeof asked === 'string' ? [asked, ...candidates] : candidates) {
    const parsed = await parseInput(candidate);
    if (!parsed.problems) return ok(isDeepStrictEqual(parsed.value, input) ? undefined : parsed.value);
    if (candidate !== candidates[0]) continue;
    refusal = invalid(
      ...parsed.problems.map(({ field, reason }) => ({ field: field ? `input.${field}` : 'input', reason })),
    );
  }
  return refusal ?? ok(undefined);
}
