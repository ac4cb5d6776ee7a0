import { createInterface } from 'node:readline';
import { SetupError } from '../setup-error.ts';

/** The first line of a pipe or a file. At a terminal it is asked for twice, and not shown. */
export async function readPassword(): Promise<string> {
  const terminal = Boolean(process.stdin.isTTY);
  // With no output there is no echo.
  const reader = createInterface({ input: process.stdin, terminal, historySize: 0 });
  const lines = reader[Symbol.asyncIterator]();
  const ask = async (prompt: string): Promise<string> => {
    if (terminal) process.stderr.write(prompt);
    const line = await lines.next();
    if (terminal) process.stderr.write('\n');
    if (line.done) throw new SetupError('No password was given. Type it when asked, or pipe it to standard input.');
    return line.value.replace(/^\uFEFF/, '');
  };
  try {
    const password = await ask('Password: ');
    if (terminal && (await ask('Again: ')) !== password) throw new SetupError('The passwords differ. Try again.');
    return password;
  } finally {
    reader.close();
  }
}
