import type { Origin } from './events.ts';

/** Stands for the code that every stored workflow runs on: the services that the app lists. */
export const STORED_WORKFLOWS = 'refold:workflows';

/** The agent of the runs that are one call by an MCP client. They run on that same code. */
export const DIRECT_CALLS = 'refold:mcp';

/**
 * The name under which the catalog has a run's code. A stored workflow does not go by its agent's, so its run goes on
 * whatever becomes of that agent, and never gets the tools of an agent in code that later takes the name.
 */
export const catalogKeyOf = ({ agentCode, workflowVersion }: Pick<Origin, 'agentCode' | 'workflowVersion'>): string =>
  workflowVersion === undefined && agentCode !== DIRECT_CALLS ? agentCode : STORED_WORKFLOWS;
