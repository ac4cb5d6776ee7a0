/** The most UTF-8 that one unit of a string's length can take. */
export const MAX_BYTES_PER_UNIT = 3;

/** The text, or its start and a `mark`. A character that the cut would halve becomes U+FFFD. */
export const shortened = (text: string, maxLength: number, mark = '…'): string =>
  text.length > maxLength ? text.slice(0, maxLength).toWellFormed() + mark : text;
