// Whatever users, models and tools wrote passes through here on its way to a terminal.

const STEERING = /(?![\n\t])[\p{Cc}\p{Bidi_Control}\p{Zl}\p{Zp}]/gu;
const UNSEEN = /[\p{Cc}\p{Cf}\p{Zl}\p{Zp}\p{Default_Ignorable_Code_Point}]/gu;

/** In JSON's notation, so that JSON stays valid and means the same. */
const spellOut = (character: string): string =>
  character.replace(/./gs, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** For prose. It keeps its lines, and can neither move the cursor nor reorder what is shown. */
export const harmless = (text: string): string => text.replaceAll('\r\n', '\n').replace(STEERING, spellOut);

/** For names and values that a person decides on: one line, in which nothing is invisible. */
export const exact = (text: string): string => text.replace(UNSEEN, spellOut);

export const exactJson = (value: unknown): string => exact(JSON.stringify(value) ?? 'null');

export const oneLine = (text: string): string => harmless(text.replace(/\s+/g, ' ').trim());

export const shortened = (text: string, maxLength: number): string =>
  text.length <= maxLength ? text : `${text.slice(0, maxLength).toWellFormed()}… (${text.length} characters)`;

/** An argument of a command that the user is invited to paste. */
export const shellWord = (text: string): string =>
  /^[\w./:@-]+$/.test(text) ? text : `'${exact(text).replaceAll("'", `'\\''`)}'`;

export const print = (text: string): void => void process.stdout.write(`${harmless(text)}\n`);

export const printJson = (value: unknown): void => print(exactJson(value));

export const warn = (message: string): void => void process.stderr.write(`refold: ${oneLine(message)}\n`);
