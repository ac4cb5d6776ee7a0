import type { ToolDefinition } from '../../definition/definition.ts';
import { checksum } from '../../digest.ts';
import type { Json } from '../../json.ts';
import { callDigest } from '../derived-ids.ts';
import type { RunEvent } from '../events.ts';
import { type Call, pathsAbove, ROOT, type Run, type Step, stepAt } from '../state.ts';

// A call that someone else must approve moves to a run of its own, so that the conversation can go on.

const PENDING =
  'Not done yet: this call waits for approval by another person. Tell the user that it is pending, and do not send ' +
  'it again. Its outcome will be added to this conversation.';

/**
 * Only an agent that talks with a person can go on without the result. A flow's next node needs it, and an agent or
 * an MCP client that sent a task would take the reply for the end of the work.
 */
function canGoOnWithout(run: Run, { path, attempt }: Step, { id, runner, approved, cleared }: Call): boolean {
  const isFresh =
    id !== undefined && (runner === 'service' || runner === 'mcp') && attempt === 0 && !approved && !cleared;
  const isTask = run.origin.messageId !== undefined || run.origin.triggerType === 'mcp';
  if (!isFresh || run.turn !== 'held' || isTask) return false;
  return [...pathsAbove(path)].every((above) => {
    const step = above === ROOT ? undefined : stepAt(run, above);
    return !step || step.kind === 'agent_loop' || step.loop?.subAgent !== undefined;
  });
}

const toldPending = ({ path }: Step, runId: string, at: string): RunEvent => ({
  type: 'StepEnded',
  at,
  path,
  status: 'deferred',
  content: { output: { status: 'pending_approval', runId, message: PENDING } },
});

/** A schema may drop what the model sent, or add a value that differs each time, so a repeat may match either form. */
const digestsOf = ({ name }: Step, { proposed }: Call, input: Json): string[] => [
  ...new Set([callDigest(name, proposed), callDigest(name, input)]),
];

/** The answer to a call that is equal to one which is still pending, whatever the guards would say of it today. */
export function repeatOfPending(run: Run, step: Step, call: Call, input: Json, at: string): RunEvent[] | undefined {
  if (Object.keys(run.pendingCalls).length === 0 || !canGoOnWithout(run, step, call)) return undefined;
  const [runId] = digestsOf(step, call, input).flatMap((digest) => run.pendingCalls[digest] ?? []);
  return runId === undefined ? undefined : [toldPending(step, runId, at)];
}

export type Request = { tool: ToolDefinition | undefined; input: Json; message: string };

/** Of a call that needs approval. Gives nothing if it must wait in place. */
export function defer(run: Run, step: Step, call: Call, request: Request, at: string): RunEvent[] | undefined {
  const { tool, input, message } = request;
  if (tool?.approverScope === undefined || !canGoOnWithout(run, step, call)) return undefined;
  const runId = `call-${checksum([run.origin.keySeed, 'deferred', step.path]).slice(0, 48)}`;
  const digests = digestsOf(step, call, input);
  return [
    { type: 'CallDeferred', at, path: step.path, runId, digests, content: { input, message } },
    toldPending(step, runId, at),
  ];
}
