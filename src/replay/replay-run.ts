import { isConversation } from '../../aggregates/input.ts';
import { flowInputOf } from '../../commands/flow-input.ts';
import type { Change, Difference } from './difference.ts';
import type { Recording, Records } from './records.ts';
import { type Refolded, refold } from './refold.ts';
import type { Code, Today } from './today.ts';

const before = ({ created }: Recording, change: Change): Refolded => ({
  differences: [{ runId: created.runId, step: '', changes: [change], keepsCourse: false }],
  events: [],
});

/** The steps still get the input as it was parsed then, since a default may differ each time. */
async function refusalOfInput({ created }: Recording, { agent, judges }: Code): Promise<string | undefined> {
  const { input } = created.content;
  if (!agent.parseInput || created.source || created.deferredFrom || isConversation(input)) return undefined;
  const parsed = await flowInputOf(judges.context, agent, input);
  return parsed.ok ? undefined : parsed.refusal.message;
}

/** One run, without its sub-runs. */
export async function replayAlone(
  today: Today,
  recording: Recording,
  goesOn: (difference: Difference) => boolean = () => false,
): Promise<Refolded> {
  const { created, definition } = recording;
  const code = today.codeFor(created, definition);
  if (!code) return before(recording, { what: 'the agent', recorded: created.agentCode, today: 'not in the app' });
  const refusal = await refusalOfInput(recording, code);
  if (refusal !== undefined)
    return before(recording, { what: "the run's input", recorded: 'is taken', today: `is refused: ${refusal}` });
  return refold(recording, code, goesOn);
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
