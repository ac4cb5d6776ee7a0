import { shellWord } from './terminal.ts';

/** A command line to paste. Under npm, `refold` is on the path only for as long as the script runs. */
export const commandLine = (...words: string[]): string =>
  [process.env.npm_execpath ? 'npx refold' : 'refold', ...words.map(shellWord)].join(' ');
