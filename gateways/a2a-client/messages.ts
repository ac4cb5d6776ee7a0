import type { PeerAnswer } from '../../aggregates/delegation/events.ts';
import { outboundMessageId } from '../../aggregates/delegation/outbound-ids.ts';
import type { Delegation } from '../../aggregates/delegation/state.ts';
import { questionOf, soleQuestionOf } from '../../aggregates/input.ts';
import { asText, type Json } from '../../aggregates/json.ts';
import { keyOf } from '../../aggregates/run/state.ts';
import { carrying, type Hop } from '../a2a/extension.ts';
import { sentParts } from '../a2a/task-view.ts';
import type { WirePart } from '../a2a/wire.ts';
import type { Offer } from './card.ts';
import type { Peer } from './peer.ts';
import { isPlainQuestion } from './questions.ts';

const NO_ANSWER = 'No answer will be given.';

/** A data part cannot hold null. */
function partOf(value: Json, { takesJson }: Offer, inWords: (value: Json) => string): WirePart {
  return typeof value === 'string' || !takesJson ? { text: inWords(value) } : { data: value ?? {} };
}

/** Only refold and GoAI know `{ messages }`, which is what a flow gets from a chat. Others get the message itself. */
function openingParts(input: Json, offer: Offer): WirePart[] {
  const said = offer.hasExtension ? undefined : soleQuestionOf(input);
  return said === undefined ? [partOf(input, offer, questionOf)] : sentParts(said);
}

function hopOf({ request, principal }: Delegation, signs: boolean): Hop {
  const { sourceAgent, route, parentRunId, parentPath, groupPath, traceId, delegationId, chain } = request;
  const isTrusted = route.endpoint?.trusted ?? true;
  // Only a signed word about the person is believed, and their attributes are nobody's business but a trusted peer's.
  const person = isTrusted ? principal : { ...principal, attributes: {} };
  return {
    sourceAgentCode: sourceAgent,
    capabilityCode: route.capability,
    parentRunId,
    traceId,
    delegationId,
    groupMemberKey: groupPath && keyOf(parentPath),
    chain,
    onBehalfOf: signs ? person : undefined,
  };
}

/** The message that starts the task, without the ids of the task and its context. */
export const openingMessage = (delegation: Delegation, { offer, signs }: Peer): object => ({
  messageId: outboundMessageId(delegation.request),
  role: 'ROLE_USER',
  parts: openingParts(delegation.input, offer),
  ...(offer.hasExtension && carrying(hopOf(delegation, signs))),
});

export function answerMessage(
  { request, taskId, contextId }: Delegation,
  answer: PeerAnswer,
  { offer, signs }: Peer,
): object {
  const { questionId, resolution, payload = null, by } = answer;
  const isWithheld = resolution === 'cancelled' || payload === null;
  const answers = [{ ...answer, by: signs ? by : undefined }];
  return {
    messageId: outboundMessageId(request, questionId),
    role: 'ROLE_USER',
    taskId,
    contextId,
    parts: [partOf(isWithheld ? NO_ANSWER : payload, offer, asText)],
    ...(!isPlainQuestion(questionId) && carrying({ answers })),
  };
}
