import type { AssistantPart, Usage } from '../../aggregates/message.ts';
import type { LiveDelta } from '../../projections/ports.ts';

export type ModelCallOptions = {
  signal: AbortSignal;
  /** Joined up, the deltas of each kind are a prefix of what the result's parts hold. */
  onDelta(delta: LiveDelta): void;
  /** Gives the id under which a call is streamed and recorded. It is asked once for each call. */
  nameCall(providersId: string): string;
};

export type ModelResult = { usage: Usage } & (
  | { ok: true; parts: AssistantPart[]; finishReason: string }
  /** `isThrottled`: the provider said that it is sent too much. `isUnbilled`: it never took the request up. */
  | { ok: false; message: string; retryable: boolean; retryAfterMs?: number; isThrottled?: true; isUnbilled?: true }
);
