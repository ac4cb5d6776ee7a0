import { memoized } from '../memoized.ts';
import { currentTurn, type History, type Said } from './history.ts';
import { quote } from './quoting.ts';
import { termsOf } from './terms.ts';

/** How much of a message is searched, and shown if it is found. */
export const RECALLED_BYTES = 4096;
/** With these two, a search costs the same in a thread of any length. Common terms say little, so little is lost. */
const MAX_TERMS = 64;
const MAX_MATCHES_PER_TERM = 256;
/** A message that shares only a common word with the question is no help beside one that shares a rare one. */
const MIN_SHARE_OF_BEST = 0.25;

const termsIn = ({ message }: Said): Set<string> => termsOf(quote(message, RECALLED_BYTES).text);

/** Of all the branches of one thread. Each message is added once. */
class Index {
  readonly sequencesByTerm = new Map<string, number[]>();
  /** For each message, the first of the consecutive messages that lead to it. */
  private readonly stretchStarts = [0];

  get size(): number {
    return this.stretchStarts.length - 1;
  }

  catchUp(history: History): void {
    for (
      let said = history.at(this.size + 1);
      said && said.sequence <= history.head;
      said = history.at(this.size + 1)
    ) {
      const { sequence, parentSequence } = said;
      const continues = parentSequence > 0 && parentSequence === sequence - 1;
      this.stretchStarts.push((continues && this.stretchStarts[parentSequence]) || sequence);
      for (const term of termsIn(said)) {
        const sequences = this.sequencesByTerm.get(term);
        if (sequences) sequences.push(sequence);
        else this.sequencesByTerm.set(term, [sequence]);
      }
    }
  }

  /** The newest of these messages that are on the line to `last`, which leaves out other branches. */
  *onLine(history: History, last: number, sequences: readonly number[]): Generator<number> {
    let end = last;
    for (let index = sequences.length - 1; index >= 0 && end > 0; ) {
      const [sequence = 0, start = 0] = [sequences[index], this.stretchStarts[end]];
      if (sequence < start) {
        end = history.at(start)?.parentSequence ?? 0;
        continue;
      }
      if (sequence <= end) yield sequence;
      index--;
    }
  }
}

/** By a thread's first message, so an index goes when its thread is erased or leaves the cache. */
const indexes = new WeakMap<Said, Index>();

/** Up to `count` messages of the line to `last` that best match the question, oldest first. Rare terms count most. */
export function recall(history: History, last: number, count: number): number[] {
  const first = history.at(1);
  if (!first || last === 0) return [];
  const index = memoized(indexes, first, () => new Index());
  index.catchUp(history);
  const question = currentTurn(history).filter(({ message }) => message.role === 'user');
  const rarestFirst = [...new Set(question.flatMap((said) => [...termsIn(said)]))]
    .map((term) => index.sequencesByTerm.get(term) ?? [])
    .filter(([oldest]) => oldest !== undefined && oldest <= last)
    .sort((one, other) => one.length - other.length);
  const scores = new Map<number, number>();
  for (const sequences of rarestFirst.slice(0, MAX_TERMS)) {
    const weight = Math.log(1 + index.size / sequences.length) ** 2;
    let matches = 0;
    for (const sequence of index.onLine(history, last, sequences)) {
      scores.set(sequence, (scores.get(sequence) ?? 0) + weight);
      if (++matches === MAX_MATCHES_PER_TERM) break;
    }
  }
  const ranked = [...scores].sort(([one, itsScore], [other, score]) => score - itsScore || other - one).slice(0, count);
  const least = (ranked[0]?.[1] ?? 0) * MIN_SHARE_OF_BEST;
  return ranked.flatMap(([sequence, score]) => (score >= least ? [sequence] : [])).sort((one, other) => one - other);
}
