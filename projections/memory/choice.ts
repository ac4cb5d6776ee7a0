import { deflateRawSync, inflateRawSync } from 'node:zlib';
import type { Said } from './history.ts';

// What the user's memory function chose is recorded for every run. A plain list of it would make storage quadratic.

/** A call and its results are shown together or not at all, so to choose one is to choose them all. */
export function wholeExchanges(line: readonly Said[], isChosen: (said: Said) => boolean): Said[] {
  const exchanges: Said[][] = [];
  for (const said of line) {
    if (said.message.role === 'tool') exchanges.at(-1)?.push(said);
    else exchanges.push([said]);
  }
  return exchanges.filter((exchange) => exchange.some(isChosen)).flat();
}

/** Rising sequences as pairs of how many to skip and how many to take, deflated, in base64. */
export function packChoice(sequences: readonly number[]): string {
  const stretches: [skip: number, take: number][] = [];
  let previous = 0;
  for (const sequence of sequences) {
    const stretch = stretches.at(-1);
    if (stretch && sequence === previous + 1) stretch[1]++;
    else stretches.push([sequence - previous - 1, 1]);
    previous = sequence;
  }
  return deflateRawSync(JSON.stringify(stretches)).toString('base64');
}

export function unpackChoice(packed: string): number[] {
  const stretches: [number, number][] = JSON.parse(inflateRawSync(Buffer.from(packed, 'base64')).toString());
  let sequence = 0;
  return stretches.flatMap(([skip, take]) => {
    sequence += skip;
    return Array.from({ length: take }, () => ++sequence);
  });
}
