import type { Json } from '../json.ts';
import type { Usage } from '../message.ts';
import type { Owner } from '../principal.ts';

/** Stands where an evaluator's name does, in a person's rating. */
export const FEEDBACK = 'feedback';

export type Rating = 'up' | 'down';

/** `failed`: the scorer gave no score. `skipped`: it does not apply to this run. */
export type ScoreStatus = 'success' | 'failed' | 'skipped';

/** What the model that a scorer asked has used. The cost is absent if that of any of its calls is unknown. */
export type Judging = { provider: string; model: string; usage: Usage; costNanos?: number };

export type Score = {
  evaluator: string;
  /** The eval that asked for it. A live run's has none. */
  evalId?: string;
  status: ScoreStatus;
  /** From 0 to 1, and only of a success. */
  score?: number;
  judging?: Judging;
  content?: { result?: Json; error?: string };
};

export type Feedback = { ratedBy: Owner; rating: Rating; content?: { comment: string } };

/** They follow the run's end in its own stream, so they are erased with it. */
export type EvaluationEvent = ({ type: 'RunScored' } & Score) | ({ type: 'RunRated' } & Feedback);

export type Evaluation = Readonly<{
  /** Its place among the run's evaluations, from 1. */
  sequence: number;
  createdAt: string;
  latest: EvaluationEvent & { at: string };
}>;
