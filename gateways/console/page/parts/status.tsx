import { inWords } from './format.ts';

const TONES: Record<string, string> = {
  success: 'good',
  running: 'busy',
  queued: 'busy',
  pending: 'busy',
  waiting: 'waits',
  waiting_input: 'waits',
  waiting_external: 'waits',
  deferred: 'waits',
  unknown: 'waits',
  failed: 'bad',
  refused: 'bad',
  interrupted: 'bad',
};

/** The class that sets `--tone` for a status. */
export const toneOf = (status: string): string => `tone-${TONES[status] ?? 'idle'}`;

export const Status = ({ status }: { status: string }) => (
  <span class={`status ${toneOf(status)}`}>{inWords(status)}</span>
);
