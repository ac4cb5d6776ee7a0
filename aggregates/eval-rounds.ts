import { ok, type Result } from './refusal.ts';

// One stream for each thing that `refold eval` was asked to do, named by the digest of that. It says only which round
// is open. The round's runs have derived ids and hold their own scores, so nothing else of its progress is recorded.

export type RoundEvent = { type: 'EvalStarted' | 'EvalFinished'; at: string; round: number };

export type RoundCommand = { type: 'StartEval' | 'FinishEval'; at: string; round: number };

export type Rounds = Readonly<{ round: number; startedAt: string; isOpen: boolean }>;

export const initial: Rounds = { round: 0, startedAt: '', isOpen: false };

export const evolve = (rounds: Rounds, { type, at, round }: RoundEvent): Rounds =>
  type === 'EvalStarted' ? { round, startedAt: at, isOpen: true } : { ...rounds, isOpen: false };

export function decide(rounds: Rounds, { type, at, round }: RoundCommand): Result<RoundEvent[]> {
  if (type === 'StartEval') return ok(round > rounds.round ? [{ type: 'EvalStarted', at, round }] : []);
  return ok(rounds.isOpen && round === rounds.round ? [{ type: 'EvalFinished', at, round }] : []);
}
