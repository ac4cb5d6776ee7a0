import type { BuiltInName, ToolDefinition } from '../../aggregates/definition/definition.ts';
import type { JsonObject } from '../../aggregates/json.ts';
import type { Limits } from '../../aggregates/limits.ts';
import { BUILT_INS } from '../../aggregates/run/built-ins/index.ts';
import type { Agent } from './agent.ts';
import { jsonSchemaOf } from './schema.ts';

const IS_ASKED_FOR: Record<BuiltInName, (agent: Agent) => boolean | undefined> = {
  plan: (agent) => agent.plan,
  request_input: (agent) => agent.requestInput,
  delegate: (agent) => agent.delegates !== undefined,
};

function inputSchemaOf(name: BuiltInName, { delegates = [], services = [] }: Agent): JsonObject {
  if (name !== 'delegate') return jsonSchemaOf(BUILT_INS[name].input);
  const names = [...delegates, ...services].map((each) => (typeof each === 'string' ? each : each.name));
  const to = {
    type: 'string',
    enum: [...new Set(names)],
    description: "An agent, or one of your services for a helper that has only that service's tools.",
  };
  const task = { type: 'string', description: 'What to do, in full.' };
  return { type: 'object', properties: names.length > 0 ? { task, to } : { task }, required: ['task'] };
}

/** They are pinned like any other tool, so a run is offered the same words after an upgrade. */
export const builtInToolsOf = (agent: Agent, limits: Limits): ToolDefinition[] =>
  (Object.keys(BUILT_INS) as BuiltInName[])
    .filter((name) => IS_ASKED_FOR[name](agent))
    .map((name) => ({
      name,
      wireName: name,
      builtIn: true,
      description: BUILT_INS[name].description,
      inputSchema: inputSchemaOf(name, agent),
      scopes: [],
      readOnly: true,
      idempotent: false,
      approval: 'never',
      timeoutMs: limits.toolTimeoutMs,
      retry: { attempts: 1, delayMs: 0 },
    }));
