import { isJsonObject, type Json, sameJson } from '../../aggregates/json.ts';
import { isDelegate, isDelegateCall } from '../../aggregates/run/built-ins/delegate.ts';
import type { Verdict } from '../../aggregates/run/commands.ts';
import { agentCallOf } from '../../aggregates/run/delegating/start.ts';
import type { ErrorCode, EventOf, RunEvent } from '../../aggregates/run/events.ts';
import { configOf, loopAround } from '../../aggregates/run/next/loop-config.ts';
import type { Run, Step } from '../../aggregates/run/state.ts';
import type { Tool } from '../authoring/tool.ts';
import { parseInput } from '../worker/tool-input.ts';
import { askCode } from '../worker/verdicts.ts';
import { withGenerated } from './generated.ts';
import type { Recording } from './records.ts';
import { type Code, guardedToolOf } from './today.ts';

// Today's code is asked again. What depended on the moment is read from the record: rate limits, breakers, the
// registry, and which summaries the thread had.

const OF_THE_MOMENT: readonly ErrorCode[] = ['rate_limited', 'circuit_open', 'no_route'];
const OF_THE_REGISTRY: readonly ErrorCode[] = ['invalid_input', 'missing_scopes'];

type Passed = Exclude<Verdict, { ruling: 'refuse' }>;
type Route = EventOf<'StepDelegated'>['route'];

function targetOf({ definition }: Code, run: Run, step: Step, { input }: Passed): { agentCode?: string } | undefined {
  if (!isDelegateCall(step)) {
    const call = agentCallOf(run, definition, step);
    return call && { agentCode: call.target };
  }
  const to = isJsonObject(input) ? input.to : undefined;
  return isDelegate(configOf(run, definition, loopAround(run, step)), to) ? { agentCode: to } : undefined;
}

function withRoute(
  verdict: Passed,
  step: Step,
  agentCode: string | undefined,
  following: RunEvent | undefined,
): Verdict {
  const delegated = following?.type === 'StepDelegated' && following.path === step.path ? following : undefined;
  // Nothing is sent, so a route that the record lacks needs only its agent's name.
  const route = { ...delegated?.route, agentCode: agentCode ?? delegated?.route.agentCode ?? 'an agent' } as Route;
  return { ...verdict, route, taskInput: delegated?.content?.input };
}

/** The call's input as today's schema parses it, but with the ids that were generated for it then. */
async function parsedAsThen(tool: Tool, run: Run, step: Step, input: Json, event: RunEvent | undefined): Promise<Json> {
  const isRuling = event?.type === 'StepStarted' || event?.type === 'WaitOpened' || event?.type === 'CallDeferred';
  const recorded = isRuling ? event.content?.input : undefined;
  if (recorded === undefined || sameJson(recorded, input)) return input;
  const again = await parseInput(tool.input, run, step).catch(() => ({ input }));
  return withGenerated(input, 'input' in again ? again.input : input, recorded);
}

/** The verdict on a step whose recorded fate is the event at `index`. */
export async function verdictAt(
  code: Code,
  recording: Recording,
  run: Run,
  step: Step,
  index: number,
): Promise<Verdict> {
  const { definition, judges } = code;
  const { events, thread } = recording;
  const tool = guardedToolOf(code, run, step);
  const verdict = await askCode(judges, { definition, run, step, thread, tool });
  if (verdict.ruling === 'refuse') return verdict;
  const event = events[index];
  const target = targetOf(code, run, step, verdict);
  if (event?.type === 'StepEnded' && event.errorCode) {
    const { errorCode, content } = event;
    const stands = OF_THE_MOMENT.includes(errorCode) || (target && OF_THE_REGISTRY.includes(errorCode));
    if (stands) return { ruling: 'refuse', error: { code: errorCode, message: content?.error ?? '' } };
  }
  if (target) return withRoute(verdict, step, target.agentCode, events[index + 1]);
  if (tool && verdict.input !== undefined)
    return { ...verdict, input: await parsedAsThen(tool, run, step, verdict.input, event) };
  if (step.kind !== 'agent_loop' || event?.type !== 'StepStarted') return verdict;
  const [then, now] = [recording.definition, definition].map((each) => configOf(run, each, step).memory);
  const isAsBefore = !now?.isCustom && sameJson(then, now);
  return { ...verdict, delegates: event.content?.delegates, ...(isAsBefore && { memory: event.memory }) };
}
