import { z } from 'zod';
import type { WorkflowNodeType } from '../source.ts';
import { agent, agentGroup, agentTool } from './agents.ts';
import { flow, tool } from './calls.ts';
import { loop, map } from './containers.ts';
import { llm } from './llm.ts';
import { type CompileNode, nodeType } from './node-type.ts';
import { interrupt, sleep } from './waits.ts';

const DOES_NOTHING = 'This node does nothing, so it can neither fail nor take time.';

const refused = { retry: DOES_NOTHING, timeout_ms: DOES_NOTHING };

const noop = nodeType({ fields: { plain: z.boolean('It must be true or false.') }, refused }, ({ plain }) => ({
  type: 'noop',
  config: plain ? { plain } : {},
}));

const planner = nodeType({ fields: {}, refused }, () => ({ type: 'planner', config: {} }));

export const NODE_TYPES: ReadonlyMap<string, CompileNode> = new Map(
  Object.entries({
    noop,
    planner,
    llm,
    tool,
    interrupt,
    sleep,
    map,
    loop,
    flow,
    agent,
    agent_tool: agentTool,
    agent_group: agentGroup,
  } satisfies Record<WorkflowNodeType, CompileNode>),
);
