import type { Json } from '../../aggregates/json.ts';
import type { WaitReason } from '../../aggregates/run/events.ts';
import { exact, exactJson } from './terminal.ts';

// How every command names a call and a wait.

export const callText = (tool: string, input: Json | undefined): string => `${exact(tool)} ${exactJson(input)}`;

export const WAITS_FOR: Record<WaitReason, string> = {
  tool_call: 'approval of',
  tool_outcome_unknown: 'someone to check the unknown outcome of',
  frontend_tool: 'the front end to run',
  input_required: 'an answer to',
  retry: 'the next try of',
  sleep: 'the end of',
};
