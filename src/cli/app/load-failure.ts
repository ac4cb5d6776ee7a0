import { relative } from 'node:path';
import { fileURLToPath } from 'node:url';
import { isUsersFile } from './users-files.ts';

/** How jiti reports a syntax error: the message, then the place on a line of its own. */
const PARSE_ERROR = /^(?:\w+: )?(?<problem>.*?)\s*\n\s*(?<file>.+):(?<line>\d+):\d+$/s;
const STACK_FRAME = /^\s*at (?:async )?(?:.*? \()?(?<file>.+):(?<line>\d+):\d+\)?$/gm;

const fromHere = (file: string): string => relative(process.cwd(), file);

/** What stopped the app from loading, and where in the user's source. */
export function describeLoadFailure(error: unknown, entry: string): string {
  const { message, stack = '' } = error instanceof Error ? error : { message: String(error) };
  const syntax = PARSE_ERROR.exec(message)?.groups;
  if (syntax?.file) return `${fromHere(syntax.file)}:${syntax.line}: ${syntax.problem}`;

  const [problem, importers] = message.split('\nRequire stack:\n- ');
  for (const { groups: { file = '', line } = {} } of stack.matchAll(STACK_FRAME)) {
    const path = file.startsWith('file:') ? fileURLToPath(file) : file;
    if (isUsersFile(path)) return `${fromHere(path)}:${line}: ${problem}`;
  }
  return `${fromHere(importers?.split('\n')[0] ?? entry)}: ${problem}`;
}
