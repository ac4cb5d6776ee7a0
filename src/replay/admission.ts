import { type InputMessage, isConversation } from '../../aggregates/input.ts';
import { type Json, sameJson } from '../../aggregates/json.ts';
import { missingScopes } from '../../aggregates/principal.ts';
import { ok, type Result, refused } from '../../aggregates/refusal.ts';
import { flowInputOf, takesMessages } from '../../commands/flow-input.ts';
import { withGenerated } from './generated.ts';
import type { Recording } from './records.ts';
import type { Code } from './today.ts';

/** What today's code would give the run's graph, or why it would not start the run at all. */
export async function admissionOf({ created }: Recording, { agent, definition, judges }: Code): Promise<Result<Json>> {
  const { input, flowInput = input, attributes } = created.content;
  // Its input was parsed for the run that it comes from.
  if (created.source || created.deferredFrom) return ok(flowInput);
  const missing = missingScopes({ ...created.principal, attributes }, definition.scopes);
  if (missing.length > 0) return refused('AUTH_FORBIDDEN', `The user lacks the scopes ${missing.join(', ')}.`);
  const isChat = isConversation(input) && (created.threadId !== undefined || !takesMessages(definition));
  const history = isChat ? (input.messages as InputMessage[]) : undefined;
  // The question that is answered again is not in the input.
  if (!agent.parseInput || history?.length === 0) return ok(flowInput);

  const parse = async (): Promise<Result<Json>> => {
    const parsed = await flowInputOf(judges.context, agent, input, history);
    return parsed.ok ? ok(parsed.value === undefined ? input : parsed.value) : parsed;
  };
  const first = await parse();
  if (!first.ok || sameJson(first.value, flowInput)) return first;
  const second = await parse();
  return second.ok ? ok(withGenerated(first.value, second.value, flowInput)) : second;
}
