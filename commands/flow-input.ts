import { isDeepStrictEqual } from 'node:util';
import type { Definition } from '../aggregates/definition/definition.ts';
import { isAgent } from '../aggregates/definition/graph.ts';
import { type InputMessage, isConversation, questionOf } from '../aggregates/input.ts';
import { isJsonObject, type Json, nestsDeeperThan, parseJson } from '../aggregates/json.ts';
import { invalid, ok, problemsUnder, type Result } from '../aggregates/refusal.ts';
import type { Context } from './context.ts';
import type { CatalogEntry } from './ports.ts';

/** Whether `messages` is a field of the flow's own input, such as a batch of mails. */
export const takesMessages = ({ inputSchema }: Definition): boolean =>
  isJsonObject(inputSchema?.properties) && 'messages' in inputSchema.properties;

/** What text may stand for, best first: the JSON that it spells, the text itself, and a message. */
function readings({ limits }: Pick<Context, 'limits'>, text: string): Json[] {
  const spelt = parseJson(text);
  const isStructured = typeof spelt === 'object' && spelt !== null && !nestsDeeperThan(spelt, limits.jsonDepth);
  return isStructured ? [spelt, text] : [{ message: text }, text];
}

/** What a flow's graph gets, where that is not the run's input itself. A chat sends only text, whatever the flow takes. */
export async function flowInputOf(
  context: Pick<Context, 'limits'>,
  { definition, parseInput }: CatalogEntry,
  input: Json,
  history?: readonly InputMessage[],
): Promise<Result<Json | undefined>> {
  if (isAgent(definition)) return ok(undefined);
  // To answer again is to send no new message.
  const answersAgain = history !== undefined && isConversation(input) && input.messages.length === 0;
  const asked = answersAgain ? ({ messages: history.filter(({ role }) => role === 'user').slice(-1) } as Json) : input;
  if (!parseInput) return ok(answersAgain ? asked : undefined);

  const isText = typeof asked === 'string' || history !== undefined;
  const candidates = isText ? [...readings(context, questionOf(asked)), asked] : [asked];
  let refusal: Result<never> | undefined;
  for (const candidate of typeof asked === 'string' ? [asked, ...candidates] : candidates) {
    const parsed = await parseInput(candidate);
    if (!parsed.problems) return ok(isDeepStrictEqual(parsed.value, input) ? undefined : parsed.value);
    if (candidate !== candidates[0]) continue;
    refusal = invalid(...problemsUnder('input', parsed.problems));
  }
  return refusal ?? ok(undefined);
}
