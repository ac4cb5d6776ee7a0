import { range } from './peers/work.mjs';

const ROUNDS = 3;

async function perSecond(request, concurrency, seconds) {
  const began = performance.now();
  let done = 0;
  const keepAsking = async (caller) => {
    for (; performance.now() - began < seconds * 1000; done++) await request(caller);
  };
  await Promise.all(range(concurrency).map(keepAsking));
  return (done * 1000) / (performance.now() - began);
}

/** How many of each request finish in a second. They take turns, so that a slow spell of the machine falls on all. */
export async function ratesSideBySide(requests, concurrency, seconds) {
  const rates = requests.map(() => 0);
  for (const request of requests) await perSecond(request, concurrency, seconds / ROUNDS);
  for (const _ of range(ROUNDS)) {
    for (const [place, request] of requests.entries()) {
      rates[place] += (await perSecond(request, concurrency, seconds / ROUNDS)) / ROUNDS;
    }
  }
  return rates;
}
