import { sameJson } from '../json.ts';
import { ok, type Result } from '../refusal.ts';
import type { Schedule } from './trigger.ts';

// One stream for each flow, with an event for each change. A tick adds none: its record is the run named for it.

export type ScheduleAdopted = { type: 'ScheduleAdopted'; at: string; agentCode: string; schedule: Schedule };
export type AdoptSchedule = Omit<ScheduleAdopted, 'type'>;
export type AdoptedSchedule = { schedule: Schedule | null; since: string };

export const initial: AdoptedSchedule = { schedule: null, since: '' };

export const evolve = (_state: AdoptedSchedule, { schedule, at }: ScheduleAdopted): AdoptedSchedule => ({
  schedule,
  since: at,
});

export const decide = (state: AdoptedSchedule, { at, agentCode, schedule }: AdoptSchedule): Result<ScheduleAdopted[]> =>
  ok(sameJson(state.schedule, schedule) ? [] : [{ type: 'ScheduleAdopted', at, agentCode, schedule }]);
