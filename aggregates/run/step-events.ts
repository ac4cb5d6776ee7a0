import type { ToolDefinition } from '../definition/definition.ts';
import type { Json } from '../json.ts';
import { nextWaitId } from './derived-ids.ts';
import type { Failure, RunEvent, StepEndStatus, StepScheduled, WaitOpened } from './events.ts';
import type { Run, Step, StepStop } from './state.ts';

export const succeeded = (at: string, path: string, output: Json): RunEvent => ({
  type: 'StepEnded',
  at,
  path,
  status: 'success',
  content: { output },
});

export const endedWith = (at: string, path: string, status: StepEndStatus, error: Failure): RunEvent => ({
  type: 'StepEnded',
  at,
  path,
  status,
  errorCode: error.code,
  content: { error: error.message },
});

/** The facts of a step that calls this tool. */
export const callOf = ({
  name,
  scopes,
  graph,
  builtIn,
  mcp,
}: ToolDefinition): Pick<StepScheduled, 'kind' | 'name' | 'runner' | 'requiredScopes'> => ({
  kind: graph ? 'flow' : name === 'delegate' ? 'agent' : 'tool',
  name,
  runner: builtIn ? 'built_in' : graph ? 'flow' : mcp ? 'mcp' : 'service',
  ...(scopes.length > 0 && { requiredScopes: scopes }),
});

export const waitOpened = (
  run: Run,
  step: Pick<Step, 'path' | 'waitCount'>,
  at: string,
  wait: Omit<WaitOpened, 'type' | 'waitId' | 'path'>,
): RunEvent => ({ type: 'WaitOpened', at, waitId: nextWaitId(run, step), path: step.path, ...wait });

/** Times are compared as text, which holds only while a year has four digits. */
const LATEST_MS = Date.parse('9999-12-31T00:00:00Z');

export const later = (at: string, delayMs: number): string =>
  new Date(Math.min(Date.parse(at) + delayMs, LATEST_MS)).toISOString();

export const deadline = (at: string, timeoutMs: number | undefined): string | undefined =>
  timeoutMs === undefined ? undefined : later(at, timeoutMs);

export const stopRequested = (at: string, path: string, { error, sparesEffects }: StepStop): RunEvent => ({
  type: 'StepStopRequested',
  at,
  path,
  errorCode: error.code,
  sparesEffects,
  content: { error: error.message },
});

export const outcomeUnknown = (why: string): Failure => ({
  code: 'outcome_unknown',
  message: `${why} Its outcome is unknown: it may or may not have taken effect.`,
});

/** Ends a call whose earlier attempt was cut off, and which will not be tried again. */
export const leftUnknown = (at: string, path: string, why: string): RunEvent =>
  endedWith(at, path, 'unknown', outcomeUnknown(`${why} The tool had been interrupted.`));
