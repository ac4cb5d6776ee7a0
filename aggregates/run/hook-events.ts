/** `scoring` stands for the evaluators in whose sample the run is. */
export const HOOKS = ['approvalRequested', 'runEnded', 'scoring'] as const;
export type HookName = (typeof HOOKS)[number];

export type Owed = { hook: HookName; waitId?: string };

export type Delivery = Readonly<Owed & { attempt: number; dueAt: string; claimedBy: string | null }>;

export type HookEvent =
  /** From here on the run owes these, also for what a process without the app decides. */
  | { type: 'HooksAttached'; hooks: HookName[] }
  /** It follows the run's end for as long as anything is owed, even if it adds nothing. */
  | { type: 'HooksOwed'; added: Owed[] }
  | { type: 'HookStarted'; id: string; attempt: number; workerId: string }
  /** Without `retryAt` it was delivered. */
  | { type: 'HookEnded'; id: string; retryAt?: string };
