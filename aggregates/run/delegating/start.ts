import type { AgentCall, Definition } from '../../definition/definition.ts';
import type { Route } from '../../delegation/events.ts';
import type { Json } from '../../json.ts';
import { delegationIdOf } from '../derived-ids.ts';
import type { RunEvent } from '../events.ts';
import { insteadOfDelegating } from '../inheriting/effects.ts';
import { nodeAt } from '../nodes.ts';
import { keyOf, parentOf, type Run, type Step } from '../state.ts';
import { later, waitOpened } from '../step-events.ts';

/** What the definition says of a node that delegates, or of a group's member. */
export function agentCallOf(run: Run, definition: Definition, { kind, path, call }: Step): AgentCall | undefined {
  if (call || (kind !== 'agent' && kind !== 'agent_tool' && kind !== 'delegation')) return undefined;
  const node = nodeAt(run, definition, kind === 'delegation' ? parentOf(path) : path);
  if (node?.type === 'agent_group') return node.config.members.find(({ key }) => key === keyOf(path));
  return node?.type === 'agent' || node?.type === 'agent_tool' ? node.config : undefined;
}

/** The agents that a delegation from this run has passed through. */
export const chainOf = ({ origin }: Run): string[] => [...(origin.delegatedBy?.chain ?? []), origin.agentCode];

type Terms = Pick<AgentCall, 'requestTimeoutMs' | 'deadlineMs'> & { route: Route; input?: Json };

/** Nothing executes: the step waits, and the request is an errand that any worker can do. */
export function startDelegation(run: Run, definition: Definition, step: Step, terms: Terms, at: string): RunEvent[] {
  const { route, requestTimeoutMs, deadlineMs, input } = terms;
  const { path } = step;
  const instead = insteadOfDelegating({ run, definition, step }, route.agentCode, at);
  if (instead) return instead;
  return [
    { type: 'StepStarted', at, path },
    {
      type: 'StepDelegated',
      at,
      path,
      delegationId: delegationIdOf(run.id, run.delegating.count + 1),
      route,
      requestTimeoutMs,
      expiresAt: later(at, deadlineMs),
      content: input === undefined ? undefined : { input },
    },
    waitOpened(run, step, at, { reason: 'delegation' }),
  ];
}
