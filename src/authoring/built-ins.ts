import type { BuiltInName, ToolDefinition } from '../../aggregates/definition/definition.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { BUILT_INS } from '../../aggregates/run/built-ins/index.ts';
import type { Agent } from './agent.ts';
import { jsonSchemaOf } from './schema.ts';

const IS_ASKED_FOR: Record<BuiltInName, (agent: Agent) => boolean | undefined> = {
  plan: (agent) => agent.plan,
  request_input: (agent) => agent.requestInput,
};

/** They are pinned like any other tool, so a run is offered the same words after an upgrade. */
export const builtInToolsOf = (agent: Agent, limits: Limits): ToolDefinition[] =>
  (Object.keys(BUILT_INS) as BuiltInName[])
    .filter((name) => IS_ASKED_FOR[name](agent))
    .map((name) => ({
      name,
      wireName: name,
      builtIn: true,
      description: BUILT_INS[name].description,
      inputSchema: jsonSchemaOf(BUILT_INS[name].input),
      scopes: [],
      readOnly: true,
      idempotent: false,
      approval: 'never',
      timeoutMs: limits.toolTimeoutMs,
      retry: { attempts: 1, delayMs: 0 },
    }));
