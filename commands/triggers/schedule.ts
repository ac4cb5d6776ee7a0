import { ok, type Result } from '../../aggregates/refusal.ts';
import { newTraceId } from '../../aggregates/trace-context.ts';
import * as stream from '../../aggregates/trigger/schedule-stream.ts';
import { principalOf, type Schedule, type Trigger, tickInput, tickRunId } from '../../aggregates/trigger/trigger.ts';
import type { Context } from '../context.ts';
import { Repository } from '../repository.ts';
import { planTriggeredRun } from './triggered-run.ts';

type Adopt = Omit<stream.AdoptSchedule, 'at'>;

const CACHE_BYTES = 1024;

/** Records the schedule if it is new to the flow, and gives the time since which the flow has had it. */
export async function adoptSchedule(context: Context, agentCode: string, schedule: Schedule): Promise<Result<string>> {
  const schedules = new Repository<stream.AdoptedSchedule, Adopt, stream.ScheduleAdopted>(
    {
      kind: 'schedule',
      initial: stream.initial,
      evolve: stream.evolve,
      decide: (state, command, at) => stream.decide(state, { ...command, at }),
      traceOf: () => newTraceId(context.ids),
    },
    context,
    CACHE_BYTES,
  );
  const sent = await schedules.send(agentCode, { agentCode, schedule });
  return sent.ok ? ok(sent.value.state.since) : sent;
}

/** Starts the tick's run, unless some process has. */
export async function fireTick(context: Context, trigger: Trigger, tickMs: number): Promise<Result<unknown>> {
  const start = await planTriggeredRun(context, {
    runId: tickRunId(trigger.agentCode, tickMs),
    agentCode: trigger.agentCode,
    principal: principalOf(trigger),
    input: tickInput(tickMs),
    triggerType: 'schedule',
  });
  return start.ok ? start.value() : start;
}
