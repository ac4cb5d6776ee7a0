import type { Definition } from '../../aggregates/definition/definition.ts';
import type { Json } from '../../aggregates/json.ts';
import type { WaitReason } from '../../aggregates/run/events.ts';
import type { Trigger } from '../../aggregates/trigger/trigger.ts';
import { exact, exactJson } from './terminal.ts';

// How every command names a call, a wait, a trigger and a flow's input.

export const callText = (tool: string, input: Json | undefined): string => `${exact(tool)} ${exactJson(input)}`;

export const WAITS_FOR: Record<WaitReason, string> = {
  tool_call: 'approval of',
  tool_outcome_unknown: 'someone to check the unknown outcome of',
  frontend_tool: 'the front end to run',
  input_required: 'an answer to',
  retry: 'the next try of',
  sleep: 'the end of',
  delegation: 'another agent to finish',
};

/** Undefined for an agent, or a flow that has no trigger. */
export function startedBy(triggers: readonly Trigger[], name: string): string | undefined {
  const trigger = triggers.find(({ agentCode }) => agentCode === name);
  if (!trigger) return undefined;
  if ('topic' in trigger) return `for each POST /api/events/${trigger.topic}`;
  const { schedule } = trigger;
  return 'cron' in schedule ? `at "${schedule.cron}" in ${schedule.timezone}` : `every ${schedule.everyMs / 1000} s`;
}

/** Such as `{"id": …}`. Undefined where plain text will do. */
export function inputShape(definition?: Definition): string | undefined {
  const required = definition?.inputSchema?.required;
  if (!Array.isArray(required) || required.every((key) => key === 'message')) return undefined;
  return `{${required.map((key) => `${exactJson(key)}: …`).join(', ')}}`;
}

export const userText = ({ user_id, tenant }: { user_id: string; tenant: string | null }): string =>
  tenant === null ? user_id : `${user_id} of ${tenant}`;

export const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? '' : 's'}`;
