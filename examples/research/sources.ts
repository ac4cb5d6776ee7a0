import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

// Stands in for three search services, with made-up findings. A file outside refold has a line for each search.

const FINDINGS = {
  papers: ['Heat pumps gave over twice the heat of resistive heaters at -15 °C.', 'Solar panels lose 0.5% a year.'],
  news: ['Heat pumps outsold gas boilers in the north last winter.', 'Solar panels fell in price again.'],
  forums: ['Owners say that heat pumps need larger radiators.', 'Owners say that snow slides off solar panels.'],
};

export type Finding = { source: keyof typeof FINDINGS; text: string };

const wordsOf = (text: string): string[] => text.toLowerCase().match(/[a-z]{5,}/g) ?? [];

export async function search(source: Finding['source'], question: string, signal: AbortSignal): Promise<Finding[]> {
  const file = process.env.SEARCHES_FILE || '.refold/example-searches.log';
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `${source}\n`);
  // The forums are slow, which leaves you time to kill the process.
  if (source === 'forums') await sleep(Number(process.env.FORUMS_DELAY_MS || 2000), undefined, { signal });
  const asked = wordsOf(question);
  return FINDINGS[source]
    .filter((text) => wordsOf(text).some((word) => asked.includes(word)))
    .map((text) => ({ source, text }));
}
