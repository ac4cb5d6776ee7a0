import { administers, isAdmin, isOwner, maySee, missingScopes, type Principal } from '../principal.ts';
import { ok, quotedName, type Refused, type Result, refused } from '../refusal.ts';
import type { Sponsor } from './events.ts';
import type { Agent } from './state.ts';

export const agentNotFound = (agentCode: string): Refused =>
  refused('AGENT_NOT_FOUND', `There is no agent ${quotedName(agentCode)}. Check its name.`);

export const administersAll = (who: Principal): boolean => isAdmin(who) && who.tenant === undefined;

export const mayManage = (who: Principal, agent: Agent): boolean => agent.status !== 'new' && maySee(who, agent.owner);

/** Someone else's agent looks like one that does not exist. */
export const agentFor = (who: Principal, agentCode: string, agent: Agent): Result<Agent> =>
  mayManage(who, agent) ? ok(agent) : agentNotFound(agentCode);

export const isInAudience = (who: Principal, agent: Agent): boolean =>
  agent.status !== 'new' &&
  (agent.audience === 'everyone' || who.tenant === agent.owner.tenant || mayManage(who, agent));

/** A sponsor could have acted as themselves anyway, and an admin can grant anything to those whom they administer. */
export const answersFor = (sponsor: Sponsor, who: Principal): boolean =>
  isOwner(sponsor, who) || administers({ ...sponsor, attributes: {} }, who);

/** The caller with only what the sponsor held too, so that nobody gains a right by having another run their workflow. */
export function narrowedTo(sponsor: Sponsor, who: Principal): Principal {
  if (answersFor(sponsor, who)) return who;
  const scopes = sponsor.scopes.includes('*')
    ? who.scopes
    : sponsor.scopes.filter((scope) => missingScopes(who, [scope]).length === 0);
  return { ...who, scopes, roles: who.roles.filter((role) => role !== 'admin' && sponsor.roles.includes(role)) };
}
