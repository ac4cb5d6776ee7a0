import { type Run, stepAt, type Wait, waitOf } from '../aggregates/run/state.ts';

/** What a person is told while their turn waits for a model. It quotes no provider, whose errors are the operator's. */
export type ModelWait = { reason: 'unavailable' | 'busy'; message: string; retryAt?: string };

const UNAVAILABLE =
  'The AI model is unavailable right now. Your message is saved, and will be answered when it is back.';
const BUSY = 'The AI model is busy right now. Your message is saved, and waits its turn.';

export function modelWaitOf(run: Run, { reason, path, expiresAt: retryAt }: Wait): ModelWait | undefined {
  const step = stepAt(run, path);
  if (reason !== 'retry' || step.kind !== 'model') return undefined;
  const codes = step.setbacks.map(({ error }) => error.code);
  if (codes.at(-1) === 'rate_limited') return { reason: 'busy', message: BUSY, retryAt };
  return codes.includes('model_unavailable') ? { reason: 'unavailable', message: UNAVAILABLE, retryAt } : undefined;
}

export function currentModelWait(run: Run): ModelWait | undefined {
  for (const id of run.openWaits) {
    const told = modelWaitOf(run, waitOf(run, id));
    if (told) return told;
  }
  return undefined;
}
