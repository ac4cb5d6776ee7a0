import { quoted } from '../expression/problem.ts';

/** `node` is the path of keys to a node, such as `review/draft`. Without it the problem is the whole workflow's. */
export type WorkflowProblem = { node?: string; field: string; reason: string };

/** Takes note of a problem, at a place that it knows. */
export type Report = (field: string, reason: string) => void;

export const joinFields = (...fields: PropertyKey[]): string =>
  fields
    .map(String)
    .filter((field) => field !== '')
    .join('.');

export const under =
  (report: Report, outer: string): Report =>
  (field, reason) =>
    report(joinFields(outer, field), reason);

export const describeWorkflowProblem = ({ node, field, reason }: WorkflowProblem): string =>
  [node === undefined ? '' : `node ${node}`, field, reason].filter((part) => part !== '').join(': ');

const bare = (name: string): string => name.toLowerCase().replace(/[-_ ]/g, '');

/** Whether one letter added, lost, changed or swapped with the next makes them equal. */
function isOneSlipApart(one: string, other: string): boolean {
  let at = 0;
  while (at < one.length && one[at] === other[at]) at++;
  const restsMatch = (skipOne: number, skipOther: number): boolean =>
    one.slice(at + skipOne) === other.slice(at + skipOther);
  const isSwap = one[at] === other[at + 1] && one[at + 1] === other[at];
  return restsMatch(1, 1) || restsMatch(1, 0) || restsMatch(0, 1) || (isSwap && restsMatch(2, 2));
}

const MAX_LISTED = 12;
const MAX_COMPARED_CHARACTERS = 128;

/** The known name that this one may be a slip for. */
export function nearestName(name: string, known: readonly string[]): string | undefined {
  const sought = bare(name.slice(0, MAX_COMPARED_CHARACTERS));
  return known.find((each) => isOneSlipApart(sought, bare(each)));
}

/** A sentence to follow "there is no such name": the nearest name, or else all of them if they are few. */
export function suggestion(name: string, known: readonly string[] = []): string {
  const near = nearestName(name, known);
  if (near !== undefined) return ` Did you mean ${quoted(near)}?`;
  return known.length > 0 && known.length <= MAX_LISTED ? ` The known ones are ${known.join(', ')}.` : '';
}
