import { type Agent, activeWorkflow } from './state.ts';

/** What keeps an agent from being active. It is asked on activation, and after each change to an active agent. */
export const publishProblems = (agent: Agent): string[] =>
  activeWorkflow(agent) ? [] : ['an active agent needs an active workflow version'];
