/** Scripts in which a space does not mark each word. `ー` belongs to no script of its own. */
const UNSPACED = String.raw`\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}ー\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}`;
const RUNS = new RegExp(String.raw`([${UNSPACED}]+)|(?:(?![${UNSPACED}])[\p{L}\p{N}\p{M}])+`, 'gu');
const HAN = /\p{sc=Han}/u;

/** What a text is found by: its words or, where there are no spaces, each pair of characters and each ideograph. */
export function termsOf(text: string): Set<string> {
  const terms = new Set<string>();
  for (const [word, unspaced] of text.normalize('NFKC').toLowerCase().matchAll(RUNS)) {
    if (unspaced === undefined) terms.add(word);
    let previous = '';
    for (const character of unspaced ?? '') {
      if (previous) terms.add(previous + character);
      if (HAN.test(character)) terms.add(character);
      previous = character;
    }
  }
  return terms;
}
