import { structuredPatch } from 'diff';
import type { Json } from '../../aggregates/json.ts';
import { exact, shortened } from '../cli/terminal.ts';
import type { Change, Difference } from './difference.ts';

const CONTEXT_LINES = 2;
const MAX_LINES = 60;
const MAX_LINE_LENGTH = 2000;
/** The time of a diff grows with the square of this. */
const MAX_EDITS = 2000;

const textOf = (value: Json): string => `${typeof value === 'string' ? value : JSON.stringify(value, null, 2)}\n`;

/** A long line is shown from just before the first character at which it differs from the other side. */
function cutAround(text: string, other: string): string {
  if (text.length <= MAX_LINE_LENGTH) return text;
  let same = 0;
  while (same < text.length && text[same] === other[same]) same++;
  const from = Math.max(same - MAX_LINE_LENGTH / 10, 0);
  return `${from > 0 ? '…' : ''}${shortened(text.slice(from).toWellFormed(), MAX_LINE_LENGTH)}`;
}

function diffLines({ recorded, today }: Change): string[] {
  // Text is shown without quotes, which would hide that "7" has become 7.
  const [before = '', after = ''] = [recorded, today].map((side) =>
    textOf(typeof recorded === typeof today ? side : JSON.stringify(side)),
  );
  const patch = structuredPatch('', '', before, after, '', '', { context: CONTEXT_LINES, maxEditLength: MAX_EDITS });
  const lines = patch?.hunks.flatMap((hunk, index) => (index > 0 ? [' …', ...hunk.lines] : hunk.lines)) ?? [
    `-${before}`,
    `+${after}`,
  ];
  const shown = lines.slice(0, MAX_LINES).map((line, index) => {
    const other = line[0] === ' ' ? undefined : lines[line[0] === '-' ? index + 1 : index - 1];
    return `${line[0]} ${exact(cutAround(line.slice(1), other?.slice(1) ?? ''))}`;
  });
  return lines.length > MAX_LINES ? [...shown, `  … and ${lines.length - MAX_LINES} more lines`] : shown;
}

/** In the lines of a diff, "-" is the record and "+" is today. `runId` is the run that was asked for. */
export function describeDifference(runId: string, { runId: inRun, step, changes }: Difference): string {
  const where = [inRun !== runId && `in its sub-run ${inRun}`, step !== '' && `at step ${exact(step)}`].filter(Boolean);
  const each = changes.flatMap((change) => [
    `  ${exact(change.what)}:`,
    ...diffLines(change).map((line) => `    ${line}`),
  ]);
  return [['Run', runId, 'differs', ...where].join(' '), ...each].join('\n');
}
