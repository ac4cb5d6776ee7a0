import type { Agent } from './agent.ts';

/** The part of an agent's `model` that a run can be pinned to. One model object leaves the whole list to today's code. */
export function modelNamesOf(model: Agent['model']): string | string[] | undefined {
  if (typeof model === 'string') return model;
  return Array.isArray(model) && model.every((each) => typeof each === 'string') ? [...model] : undefined;
}
