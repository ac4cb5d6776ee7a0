import { asText, type Json } from '../json.ts';
import { isMcpResult } from '../mcp-server/result.ts';
import { textOf } from '../message.ts';
import type { EventOf } from './events.ts';
import { keyOf, parentOf, ROOT, type Run, type Step, stepAt } from './state.ts';

// An event points to a value that another one holds, so that passing a value on does not store it again.

/** What a graph was given: the run's own, a sub-flow's or an iteration's. */
export const inputAt = (run: Run, path: string): Json =>
  path === ROOT ? run.flowInput : (stepAt(run, path).input ?? null);

export function inputOf(run: Run, { path, inputFrom, content }: EventOf<'StepScheduled'>): Json | undefined {
  if (inputFrom === undefined) return content?.input;
  if (inputFrom !== parentOf(path)) return stepAt(run, inputFrom).output ?? null;
  const input = inputAt(run, inputFrom);
  return run.steps.get(inputFrom)?.kind === 'map' ? (input as Json[])[Number(keyOf(path))] : input;
}

function resultOf(run: Run, step: Step, { outputFrom, content }: EventOf<'StepEnded'>): Json | undefined {
  if (outputFrom !== undefined) return outputFrom === step.path ? step.input : stepAt(run, outputFrom).output;
  return content?.output === undefined && content?.parts ? textOf(content.parts) : content?.output;
}

function toolResult({ name, call }: Step, result: Json): Json {
  const dot = name.indexOf('.');
  return {
    type: 'tool',
    server_code: name.slice(0, dot),
    tool_name: name.slice(dot + 1),
    result:
      call?.runner === 'mcp' && isMcpResult(result)
        ? result
        : { content: [{ type: 'text', text: asText(result) }], structured_content: result },
  };
}

export function outputOf(run: Run, step: Step, event: EventOf<'StepEnded'>): Json | undefined {
  const result = resultOf(run, step, event);
  if (event.status !== 'success' || step.outputAs === undefined || step.inherited) return result;
  return step.outputAs === 'message' ? { message: result ?? '' } : toolResult(step, result ?? null);
}
