import { createHash } from 'node:crypto';

/** Choices that follow from the seed and the purpose alone. */
export function diceOf(seed, purpose) {
  let throws = 0;
  const fraction = () =>
    createHash('sha256').update(`${seed}/${purpose}/${throws++}`).digest().readUInt32BE() / 2 ** 32;
  return {
    between: (low, high) => low + fraction() * (high - low),
    pick: (items) => items[Math.floor(fraction() * items.length)],
    shuffle: (items) =>
      items
        .map((item) => [fraction(), item])
        .sort(([one], [other]) => one - other)
        .map(([, item]) => item),
  };
}
