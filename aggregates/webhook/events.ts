/** A push notification config of a task. */
export type Webhook = Readonly<{
  id: string;
  /** The shape of what it is sent. `goai` is 1.0 with a text result as data. */
  dialect: '1.0' | '0.3' | 'goai';
  /** How its URL is called, which follows from who gave it. */
  channel: 'local' | 'trusted' | 'guarded';
  /** The agent that gave it under its signature, and expects one in return. */
  peer?: string;
}>;

/** Both are encrypted: a URL may hold a secret too. The credentials go once they are spent. */
export type Sealed = Readonly<{ address: string; credentials?: string }>;

/** `abandoned`: it will not be tried again. */
export type PushStatus = 'delivered' | 'failed' | 'abandoned';

/** The last thing that a webhook was told, or is being told. */
export type Push = Readonly<{
  news: string;
  runVersion: number;
  attempts: number;
  /** While an attempt is under way. */
  claim?: { id: string; workerId: string };
  status?: PushStatus;
  retryAt?: string;
}>;

export type Registration = Webhook & Readonly<{ sealed: Sealed; push: Push }>;

export type WebhookEvent = { at: string } & (
  | { type: 'WebhookSet'; webhook: Webhook; content: Sealed }
  | { type: 'PushStarted'; webhookId: string; news: string; runVersion: number; claimId: string; workerId: string }
  | { type: 'PushEnded'; webhookId: string; status: PushStatus; retryAt?: string }
  /** The marker. It holds all that is still needed, and names its own version, because the events before it are deleted. */
  | { type: 'WebhooksPruned'; version: number; content: { kept: readonly Registration[] } }
  | { type: 'WebhooksPurged' }
);
