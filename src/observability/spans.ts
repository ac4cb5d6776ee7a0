import type { Attributes } from '@opentelemetry/api';
import type { Definition } from '../../aggregates/definition/definition.ts';
import { DIRECT_CALLS } from '../../aggregates/run/catalog-key.ts';
import { directCallOf } from '../../aggregates/run/direct-call.ts';
import type { Failure, ModelCall } from '../../aggregates/run/events.ts';
import { stepFacts } from '../../aggregates/run/facts.ts';
import { spanIdOf, stepSpanIdOf } from '../../aggregates/run/span-ids.ts';
import { parentOf, ROOT, type Run, type Step, stepAt, type Wait } from '../../aggregates/run/state.ts';
import { parseTraceparent } from '../../aggregates/trace-context.ts';
import type { Ending } from './watch-runs.ts';

// Spans in the words of OpenTelemetry's GenAI conventions. They hold only facts: content is added in span-content.ts.

type Operation = { name: string; kind: 'INTERNAL' | 'CLIENT' | 'SERVER'; attributes: Attributes };

export type Span = Operation & {
  id: string;
  parentId?: string;
  startedAt: string;
  endedAt: string;
  /** Its message is content. */
  error?: Failure;
};

const named = (...words: (string | undefined)[]): string => words.filter(Boolean).join(' ');

const genAi = (
  operation: string,
  subject: string | undefined,
  kind: Span['kind'],
  attributes: Attributes,
): Operation => ({
  name: named(operation, subject),
  kind,
  attributes: { 'gen_ai.operation.name': operation, ...attributes },
});

const invokeAgent = (name: string | undefined, kind: Span['kind']): Operation =>
  genAi('invoke_agent', name, kind, { 'gen_ai.agent.name': name });

/** An agent is a graph of one loop, which the run's own span stands for. */
export const loopOfAgent = ({ agentCode, graph: { nodes } }: Definition): string | undefined =>
  nodes.length === 1 && nodes[0]?.type === 'agent_loop' && nodes[0].key === agentCode ? agentCode : undefined;

function spanAbove(run: Run, definition: Definition, path: string): string {
  const parent = parentOf(path);
  return parent === ROOT || parent === loopOfAgent(definition)
    ? spanIdOf(run.id)
    : stepSpanIdOf(run, stepAt(run, parent));
}

const factsOfRun = ({ id, origin }: Run): Attributes => ({
  'gen_ai.conversation.id': origin.threadId,
  'refold.run_id': id,
  'refold.trace_id': origin.traceId,
});

const chat = (call?: ModelCall): Operation =>
  genAi('chat', call?.model, 'CLIENT', {
    'gen_ai.provider.name': call?.provider,
    'gen_ai.request.model': call?.model,
    'gen_ai.response.finish_reasons': call?.finishReason === undefined ? undefined : [call.finishReason],
    'gen_ai.usage.input_tokens': call?.usage.inputTokens,
    'gen_ai.usage.output_tokens': call?.usage.outputTokens,
    'gen_ai.usage.cache_read.input_tokens': call?.usage.cacheReadTokens,
    'gen_ai.usage.cache_creation.input_tokens': call?.usage.cacheWriteTokens,
    'gen_ai.usage.reasoning.output_tokens': call?.usage.reasoningTokens,
  });

function operationOfStep(step: Step, { modelCall }: Ending): Operation {
  const { kind, call, delegation, loop } = step;
  if (kind === 'model') return chat(modelCall);
  if (delegation) return invokeAgent(delegation.route.agentCode, 'CLIENT');
  // A name that a model or a front end made up is content.
  const { name } = stepFacts(step);
  if (kind === 'agent_loop' || loop?.subAgent) return invokeAgent(name, 'INTERNAL');
  if (!call) return { name: named(kind, name), kind: 'INTERNAL', attributes: {} };
  const isMcp = call.runner === 'mcp';
  return genAi('execute_tool', name, isMcp ? 'CLIENT' : 'INTERNAL', {
    'gen_ai.tool.name': name,
    'gen_ai.tool.call.id': call.id,
    'mcp.method.name': isMcp ? 'tools/call' : undefined,
  });
}

function operationOfRun(run: Run, definition: Definition): Operation {
  const { agentCode, deferredFrom } = run.origin;
  if (deferredFrom) return { name: 'deferred_call', kind: 'INTERNAL', attributes: {} };
  if (agentCode === DIRECT_CALLS) {
    const call = directCallOf(run);
    const name = call && stepFacts(call).name;
    return { name: named('tools/call', name), kind: 'SERVER', attributes: { 'mcp.method.name': 'tools/call' } };
  }
  return loopOfAgent(definition) === undefined
    ? genAi('invoke_workflow', agentCode, 'INTERNAL', { 'gen_ai.workflow.name': agentCode })
    : invokeAgent(agentCode, 'INTERNAL');
}

export function spanOfRun(run: Run, definition: Definition): Span {
  const { origin, createdAt, endedAt = createdAt, status } = run;
  const { parentRunId = '', deferredFrom, traceparent } = origin;
  const { name, kind, attributes } = operationOfRun(run, definition);
  return {
    id: spanIdOf(run.id),
    // A call is deferred before its first attempt.
    parentId: deferredFrom ? spanIdOf(parentRunId, deferredFrom.path, 1) : parseTraceparent(traceparent)?.spanId,
    name,
    kind,
    startedAt: createdAt,
    endedAt,
    error: run.outcome?.error,
    attributes: { ...attributes, ...factsOfRun(run), 'refold.status': status, 'refold.trigger': origin.triggerType },
  };
}

export function spanOfAttempt(run: Run, definition: Definition, step: Step, ending: Ending): Span {
  const { attempt, status, endedAt, startedAt = endedAt, error } = ending;
  const { name, kind, attributes } = operationOfStep(step, ending);
  return {
    id: spanIdOf(run.id, step.path, attempt),
    parentId: spanAbove(run, definition, step.path),
    name,
    kind,
    startedAt,
    endedAt,
    error,
    attributes: {
      ...attributes,
      ...factsOfRun(run),
      'refold.status': status,
      'refold.step': step.path,
      'refold.attempt': attempt,
    },
  };
}

/** It stands beside its step's span, since a call waits for approval before it starts. */
export const spanOfWait = (run: Run, definition: Definition, { id, path, reason, openedAt, end }: Wait): Span => ({
  id: spanIdOf(run.id, id),
  parentId: spanAbove(run, definition, path),
  name: named('wait', reason),
  kind: 'INTERNAL',
  startedAt: openedAt,
  endedAt: end?.at ?? openedAt,
  attributes: { ...factsOfRun(run), 'refold.status': end?.decision ?? end?.resolution, 'refold.step': path },
});
