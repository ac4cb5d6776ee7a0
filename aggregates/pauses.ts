import { Map as PersistentMap } from 'immutable';
import { ok, type Result } from './refusal.ts';
import { unknownEvent } from './stored-event.ts';

/** One stream holds every pause, so that a worker follows them all with one watch. */
export const ALL_PAUSES = 'all';

type Pause = { since: string; reason?: string };
/** By the agent's code. */
export type Pauses = PersistentMap<string, Pause>;

export type PauseEvent = { at: string; agentCode: string } & (
  | { type: 'AgentPaused'; content: { reason?: string } }
  | { type: 'AgentUnpaused' }
);

export type PauseCommand = { type: 'PauseAgent' | 'UnpauseAgent'; agentCode: string; reason?: string; traceId: string };

export const initial: Pauses = PersistentMap();

export function evolve(pauses: Pauses, event: PauseEvent): Pauses {
  switch (event.type) {
    case 'AgentPaused':
      return pauses.set(event.agentCode, { since: event.at, ...event.content });
    case 'AgentUnpaused':
      return pauses.delete(event.agentCode);
    default:
      return unknownEvent(event);
  }
}

export function decide(pauses: Pauses, { type, agentCode, reason }: PauseCommand, at: string): Result<PauseEvent[]> {
  if (pauses.has(agentCode) === (type === 'PauseAgent')) return ok([]);
  return ok([
    type === 'PauseAgent'
      ? { type: 'AgentPaused', at, agentCode, content: { reason } }
      : { type: 'AgentUnpaused', at, agentCode },
  ]);
}
