import type { Definition, GraphNode, ToolDefinition } from '../definition/definition.ts';
import type { Failure } from '../failure.ts';
import type { Json } from '../json.ts';
import { DIRECT_CALLS } from './catalog-key.ts';
import type { Run, Step } from './state.ts';

// A client that calls a tool itself gets a run of one step, so the guards, the audit and recovery are the usual ones.

export const CALL = 'call';

/** The input of a run that records a call which was turned away before it reached any tool. */
export type TurnedAway = { tool: string; requiredScopes: string[]; arguments: Json; error: Failure };

const ofOneNode = (node: GraphNode, agentCode = DIRECT_CALLS): Definition => ({
  agentCode,
  description: '',
  scopes: [],
  onBusy: 'queue',
  graph: { entry_node: CALL, nodes: [node], edges: [] },
});

/** A call that an agent has deferred is such a run too, on that agent's code. */
export const definitionOfCall = (tool: ToolDefinition, agentCode?: string): Definition =>
  ofOneNode({ key: CALL, type: 'tool', config: { tool, plain: true } }, agentCode);

/** One for every such call, because a definition is kept for ever and a client can make up any number of names. */
export const TURNED_AWAY: Definition = ofOneNode({ key: CALL, type: 'noop', config: { turnsAway: true } });

/** Undefined for the run of an agent or a flow. */
export const directCallOf = ({ origin, steps }: Run): Step | undefined =>
  origin.agentCode === DIRECT_CALLS ? steps.get(CALL) : undefined;
