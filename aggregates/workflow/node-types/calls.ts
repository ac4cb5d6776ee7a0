import { z } from 'zod';
import { type CallConfig, mayRunAgain, type ToolDefinition } from '../../definition/definition.ts';
import { quoted } from '../../expression/problem.ts';
import { isJsonObject } from '../../json.ts';
import { AnyJson, DurationMs, Name, Retry, Whole } from '../fields.ts';
import { suggestion } from '../problems.ts';
import { NO_RETRY_OF_MANY } from './containers.ts';
import { type NodeContext, nodeType } from './node-type.ts';

export const DEFAULT_TIMEOUT_MS = 120_000;
export const MAX_TIMEOUT_MS = 300_000;
const DEFAULT_RETRY = { attempts: 4, delayMs: 1000, afterTimeout: false };

export function serviceNamed(name: string, field: string, context: NodeContext): ToolDefinition[] | undefined {
  const { environment, report } = context;
  const tools = environment.service(name);
  if (!tools) report(field, `There is no service ${quoted(name)}.${suggestion(name, environment.names?.services)}`);
  return tools;
}

function toolNamed(service: string, name: string, context: NodeContext): ToolDefinition | undefined {
  const tool = context.environment.tool(service, name);
  if (tool) return tool;
  const known = serviceNamed(service, 'server_code', context)?.map((each) => each.name.slice(service.length + 1));
  if (known) context.report('tool_name', `${quoted(service)} has no tool ${quoted(name)}.${suggestion(name, known)}`);
  return undefined;
}

/** A node's policy takes the place of the tool's own, so that the two never multiply. */
function retried(
  tool: ToolDefinition,
  plain: boolean,
  retry?: z.output<typeof Retry>,
): Pick<CallConfig, 'tool' | 'retry'> {
  if (!retry)
    return !plain && mayRunAgain(tool) && tool.retry.attempts === 1 ? { tool, retry: DEFAULT_RETRY } : { tool };
  return {
    tool: { ...tool, retry: { ...tool.retry, attempts: 1 } },
    retry: { attempts: retry.attempts, delayMs: retry.delay_ms ?? DEFAULT_RETRY.delayMs, afterTimeout: true },
  };
}

function timeoutOf({ timeoutMs: own }: ToolDefinition, plain: boolean, given: number | undefined): number {
  if (given) return given;
  return plain && given === undefined ? own : Math.min(own, DEFAULT_TIMEOUT_MS);
}

export const tool = nodeType(
  {
    fields: {
      server_code: Name(255),
      tool_name: Name(255),
      input: AnyJson,
      plain: z.boolean('It must be true or false.'),
      timeout_ms: Whole(0, MAX_TIMEOUT_MS),
      retry: Retry,
    },
    required: ['server_code', 'tool_name'],
  },
  ({ server_code, tool_name, input, plain = false, timeout_ms, retry }, context) => {
    const { report, has } = context;
    if (!plain && has('input') === has('input_from')) {
      report('input', 'Give either "input" or "input_from". For a tool with no arguments, write "input": {}.');
    }
    if (!plain && input !== undefined && !isJsonObject(input) && typeof input !== 'string') {
      report('input', 'It must be an object, or a template that gives one.');
    }
    context.checkTemplate('input', input);
    const found = server_code && tool_name ? toolNamed(server_code, tool_name, context) : undefined;
    if (!found) return undefined;
    if (retry && !mayRunAgain(found)) {
      report('retry', `It could repeat a side effect. Mark ${found.name} readOnly or idempotent, or remove "retry".`);
    }
    const timed = { ...found, timeoutMs: timeoutOf(found, plain, timeout_ms) };
    return { type: 'tool', config: { ...retried(timed, plain, retry), input, plain } };
  },
);

export const flow = nodeType(
  {
    fields: { flow: Name(255), input: AnyJson, timeout_ms: DurationMs(1) },
    required: ['flow'],
    refused: { retry: NO_RETRY_OF_MANY },
  },
  ({ flow: name, input, timeout_ms }, { environment, report, checkTemplate }) => {
    checkTemplate('input', input);
    if (name === undefined) return undefined;
    const found = environment.flow(name);
    if (found && !('problem' in found))
      return { type: 'flow', config: { tool: found, input, plain: true }, timeoutMs: timeout_ms };
    report(
      'flow',
      found?.problem ?? `There is no flow ${quoted(name)} to call.${suggestion(name, environment.names?.flows)}`,
    );
    return undefined;
  },
);
