import { type JsonObject, sameJson } from '../json.ts';
import type { Principal } from '../principal.ts';
import { invalid, ok, type Result, refused } from '../refusal.ts';
import { administersAll } from './access.ts';
import type { AgentEvent, EndpointFacts, Stamp } from './events.ts';
import { type Agent, type Endpoint, inOrder } from './state.ts';

const MAX_ENDPOINTS = 16;

export type EndpointDraft = Omit<EndpointFacts, 'vetted'> & { config?: JsonObject };

export type EndpointCommand =
  | { type: 'CreateEndpoint'; id: string; draft: EndpointDraft }
  | { type: 'ReviseEndpoint'; draft: EndpointDraft }
  | { type: 'DeactivateEndpoint'; code: string }
  /** `revision` is of the endpoint that was checked, which may have been changed since. */
  | { type: 'RecordHealth'; code: string; revision: number; error?: string };

/** By code. */
export const activeEndpoints = ({ endpoints }: Agent): Endpoint[] =>
  inOrder(endpoints).filter(({ status }) => status === 'active');

export function endpointOf({ agentCode, endpoints }: Agent, code: string): Result<Endpoint> {
  const endpoint = endpoints.get(code);
  return endpoint ? ok(endpoint) : refused('ENDPOINT_NOT_FOUND', `Agent ${agentCode} has no endpoint ${code}.`);
}

/** Credentials are the whole server's, and a trusted peer may speak for anyone, so a tenant's admin is not enough. */
export const mayBind = (by: Principal, draft: Pick<EndpointDraft, 'credentialRef' | 'trusted'>): Result<void> =>
  (draft.credentialRef === undefined && !draft.trusted) || administersAll(by)
    ? ok(undefined)
    : refused('AUTH_FORBIDDEN', 'Only an admin with no tenant may set credential_ref or trusted.');

function saved(agent: Agent, id: string, draft: EndpointDraft, by: Principal, stamp: Stamp): Result<AgentEvent[]> {
  const allowed = mayBind(by, draft);
  if (!allowed.ok) return allowed;
  const { config, ...given } = draft;
  const known = agent.endpoints.get(draft.code);
  const endpoint = { ...given, vetted: administersAll(by), cardCode: draft.cardCode ?? known?.cardCode };
  const isSame = known && sameJson(known, { ...known, credentialRef: undefined, ...endpoint, config });
  return ok(isSame ? [] : [{ type: 'EndpointSaved', ...stamp, id, endpoint, content: { config } }]);
}

export function decideEndpoint(
  agent: Agent,
  command: EndpointCommand & { by: Principal },
  stamp: Stamp,
): Result<AgentEvent[]> {
  const code = 'draft' in command ? command.draft.code : command.code;
  const found = endpointOf(agent, code);
  if (command.type === 'CreateEndpoint') {
    if (found.ok) {
      const taken = refused('ENDPOINT_ALREADY_EXISTS', `The endpoint ${code} exists. Update it instead.`);
      return found.value.id === command.id ? ok([]) : taken;
    }
    return agent.endpoints.size < MAX_ENDPOINTS
      ? saved(agent, command.id, command.draft, command.by, stamp)
      : invalid({ field: 'endpoint_code', reason: `is past an agent's ${MAX_ENDPOINTS} endpoints` });
  }
  if (!found.ok) return found;
  const endpoint = found.value;
  switch (command.type) {
    case 'ReviseEndpoint':
      return saved(agent, endpoint.id, command.draft, command.by, stamp);
    case 'DeactivateEndpoint':
      return ok(endpoint.status === 'inactive' ? [] : [{ type: 'EndpointDeactivated', ...stamp, code }]);
    case 'RecordHealth': {
      const { revision, error } = command;
      if (revision !== endpoint.revision) {
        return refused('AGENT_INVALID_STATE', `The endpoint ${code} was changed during its check. Check it again.`);
      }
      if (error === undefined) return ok([{ type: 'EndpointFoundHealthy', ...stamp, code }]);
      return ok(
        error === endpoint.lastError ? [] : [{ type: 'EndpointFoundUnhealthy', ...stamp, code, content: { error } }],
      );
    }
  }
}
