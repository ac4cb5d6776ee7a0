import { administersAll } from '../../aggregates/agent/access.ts';
import type { CapabilityDraft } from '../../aggregates/agent/capabilities.ts';
import { codeTaken, type Sender } from '../../aggregates/agent/decide.ts';
import { mayBind } from '../../aggregates/agent/endpoints.ts';
import type { AuthType } from '../../aggregates/agent/events.ts';
import { type Agent, initial } from '../../aggregates/agent/state.ts';
import { Code } from '../../aggregates/identifiers.ts';
import { invalid, type Result } from '../../aggregates/refusal.ts';
import type { Context } from '../context.ts';
import { send } from './change.ts';
import { isOfApp } from './find.ts';
import { NewAgentCode } from './manage.ts';
import { type Card, missingCredentials, type Outside } from './outside.ts';

type CardRequest = {
  cardUrl: string;
  agentCode?: string;
  authType?: AuthType;
  credentialRef?: string;
  trusted: boolean;
};

const ENDPOINT_CODE = 'card';
/** It leaves room for a number. */
const MAX_SLUG_LENGTH = 60;

const slugOf = (text: string): string =>
  Code.safeParse(text).success
    ? text
    : text
        .toLowerCase()
        .split(/[^a-z0-9]+/)
        .filter(Boolean)
        .join('-')
        .slice(0, MAX_SLUG_LENGTH);

/** A skill's id may be any text. An agent that lists no skill can still be asked, by its own name. */
function capabilitiesOf(card: Card, agentCode: string): CapabilityDraft[] {
  const skills = card.skills.length > 0 ? card.skills : [{ id: agentCode, name: card.name, description: '' }];
  const taken = new Set<string>();
  return skills.map(({ id, version = card.version, ...shown }) => {
    const slug = slugOf(id) || 'skill';
    let code = slug;
    for (let count = 2; taken.has(code); count++) code = `${slug.slice(0, MAX_SLUG_LENGTH)}-${count}`;
    taken.add(code);
    return { code, kind: 'remote', status: 'active', content: { ...shown, version } };
  });
}

/** The agent, its capabilities and its endpoint are one append: it is active, or nothing is kept. */
export async function addFromCard(
  context: Context,
  outside: Outside,
  sender: Omit<Sender, 'agentCode'>,
  request: CardRequest,
): Promise<Result<Agent>> {
  const { credentialRef, trusted } = request;
  const allowed = mayBind(sender.by, request);
  if (!allowed.ok) return allowed;
  const vetted = administersAll(sender.by);
  const address = outside.checkAddress({ address: request.cardUrl, vetted }, 'card_url');
  if (!address.ok) return address;
  const read = await outside.readCard({ address: address.value, vetted });
  if (!read.ok) return read;

  const card = read.value;
  const agentCode = request.agentCode ?? card.agentCode ?? slugOf(card.name).toLowerCase();
  if (!NewAgentCode.safeParse(agentCode).success) {
    return invalid({ field: 'agent_code', reason: "is required, since the card's name does not make one" });
  }
  const known = isOfApp(context, agentCode) || (await context.agents.load(agentCode)).status !== 'new';
  if (known) return codeTaken(agentCode);
  const byCard = card.signs ? 'goai_hmac_sha256' : 'bearer';
  const authType = request.authType ?? (credentialRef === undefined ? 'none' : byCard);
  const endpoint = { code: ENDPOINT_CODE, address: address.value, authType, credentialRef, trusted };
  const intent = {
    type: 'AddOutsideAgent',
    id: context.ids.uuid(),
    profile: { name: card.name, description: card.description },
    capabilities: capabilitiesOf(card, agentCode),
    endpoint: { ...endpoint, cardCode: card.agentCode },
  } as const;
  return send(context, initial, { ...sender, agentCode, ...intent }, (after) => missingCredentials(outside, after));
}
