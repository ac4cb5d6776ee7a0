import { admissionOf } from './admission.ts';
import type { Change, Difference } from './difference.ts';
import { changeOf } from './moves.ts';
import type { Recording, Records } from './records.ts';
import { type Refolded, refold } from './refold.ts';
import type { Today } from './today.ts';

const before = ({ created }: Recording, change: Change): Refolded => ({
  differences: [{ runId: created.runId, step: '', changes: [change], keepsCourse: false }],
  events: [],
});

/** One run, without its sub-runs. */
export async function replayAlone(
  today: Today,
  recording: Recording,
  goesOn: (difference: Difference) => boolean = () => false,
): Promise<Refolded> {
  const { created, definition } = recording;
  const code = today.codeFor(created, definition);
  if (!code) return before(recording, { what: 'the agent', recorded: created.agentCode, today: 'not in the app' });
  const admitted = await admissionOf(recording, code);
  if (!admitted.ok)
    return before(recording, {
      what: "the run's start",
      recorded: 'is allowed',
      today: `is refused: ${admitted.refusal.message}`,
    });
  const { input, flowInput = input } = created.content;
  const changes =
    admitted.value === flowInput ? [] : changeOf("the run's input, as its schema parses it", flowInput, admitted.value);
  if (changes.length === 0) return refold(recording, code, goesOn);
  const difference = { runId: created.runId, step: '', changes, keepsCourse: true };
  if (!goesOn(difference)) return { differences: [difference], events: [] };
  const renewed = { ...created, content: { ...created.content, flowInput: admitted.value } };
  const { differences, events } = await refold({ ...recording, created: renewed }, code, goesOn);
  return { differences: [difference, ...differences], events };
}

/** The run, and then each of its sub-runs at any depth. */
export async function* treeOf(records: Records, recording: Recording): AsyncGenerator<Recording> {
  yield recording;
  for await (const child of records.subRunsOf(recording)) yield* treeOf(records, child);
}

/** The first difference in a run or else in its sub-runs, or undefined if they all match. */
export async function replayRun(today: Today, records: Records, recording: Recording): Promise<Difference | undefined> {
  for await (const each of treeOf(records, recording)) {
    const [difference] = (await replayAlone(today, each)).differences;
    if (difference) return difference;
  }
  return undefined;
}
