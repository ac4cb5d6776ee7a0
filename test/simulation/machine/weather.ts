import type { Dice } from './dice.ts';

/** The likelihood of each fault at its worst: for each append, each message, or each second. */
const WORST = {
  'crash before an append': 0.03,
  'crash after an append': 0.03,
  'stall after an append': 0.03,
  'stall before a tool': 0.6,
  'lost commit answer': 0.1,
  'commit after its failure': 0.05,
  'slow query': 0.02,
  'stalled projector': 0.1,
  'lost wake-up': 0.7,
  'late wake-up': 0.3,
  'repeated wake-up': 0.3,
  'lost request': 0.3,
  'late request': 0.3,
  'repeated request': 0.3,
  'lost answer': 0.3,
  'late answer': 0.3,
  'model outage': 0.15,
  crash: 0.06,
  stall: 0.1,
  'graceful stop': 0.1,
  'clock jump': 0.1,
  'store outage': 0.05,
  partition: 0.06,
};

export type Fault = keyof typeof WORST;

export const FAULTS = Object.keys(WORST) as Fault[];

/** Each seed leaves out some of the faults, because all of them at once let little happen. */
export function ratesOfFaults(dice: Dice): Map<Fault, number> {
  const share = dice.between(0.2, 0.7);
  return new Map(FAULTS.flatMap((fault) => (dice.chance(share) ? [[fault, WORST[fault] * dice.between(0.1, 1)]] : [])));
}
