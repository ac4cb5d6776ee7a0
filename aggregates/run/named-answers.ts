import { sameJson } from '../json.ts';
import { invalid, ok, type Result } from '../refusal.ts';
import type { Answer } from './commands.ts';
import type { Run, Wait } from './state.ts';

// An answer may name a question as its flow declares it, though a map or a loop asks it many times under that name.

const askedAs = (run: Run, name: string): Wait[] =>
  [...run.waits.values()].filter(({ question }) => question?.name === name);

export const hasWait = (run: Run, idOrName: string): boolean =>
  run.waits.has(idOrName) || askedAs(run, idOrName).length > 0;

/** Undefined if several are open. An answer that is sent twice must not settle a loop's next question too. */
function waitMeant(asked: Wait[], { resolution, payload }: Answer): Wait | undefined {
  const [open, another] = asked.filter(({ end }) => !end);
  if (another) return undefined;
  const last = asked
    .filter(({ end }) => end)
    .sort((one, other) => (one.end?.version ?? 0) - (other.end?.version ?? 0))
    .at(-1);
  if (!open || !last?.end) return open ?? last;
  const repeats = last.end.resolution === resolution && sameJson(last.end.payload, payload);
  return repeats && last.end.at <= open.openedAt ? last : open;
}

/** Puts the wait's id in place of each declared name. The other answers come back as they are. */
export function withWaitIds(run: Run, answers: readonly Answer[]): Result<Answer[]> {
  const meant: Answer[] = [];
  for (const [index, answer] of answers.entries()) {
    const asked = run.waits.has(answer.waitId) ? [] : askedAs(run, answer.waitId);
    const wait = waitMeant(asked, answer);
    if (asked.length > 0 && !wait) {
      const reason = 'names several open interrupts: answer each by its own id';
      return invalid({ field: `resume.${index}.interruptId`, reason });
    }
    meant.push(wait ? { ...answer, waitId: wait.id } : answer);
  }
  return ok(meant);
}
