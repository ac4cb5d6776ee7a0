import { type AGUIEvent, EventType } from '@ag-ui/core';
import { childRunIdOf } from '../../aggregates/run/delegating/child.ts';
import { type Run, type Step, stepAt, waitOf } from '../../aggregates/run/state.ts';
import type { FeedItem } from '../../projections/run-feed.ts';
import { openInterrupts } from '../../projections/views.ts';

/** Stops showing a child's run, once all that it has recorded has been sent. */
export type Unfollow = () => Promise<void>;

export type Stage = {
  send(events: AGUIEvent[]): Promise<void>;
  /** Shows what a local child records after a time. */
  follow(runId: string, since: string): Unfollow;
};

/** Of the step that does the work. Equal calls that wait for it have no frame. */
const hasSubAgent = (run: Run, { path, delegation, loop }: Step): boolean =>
  run.frames.has(path) && (delegation ?? loop?.subAgent) !== undefined;

const idOf = (run: Run, step: Step): string =>
  childRunIdOf(run, step) ?? step.delegation?.id ?? `${run.id}:${step.sequence}`;

/** The sub-agent that an open interrupt comes from, if any. */
export function subAgentAsking(run: Run, waitId: string): string | undefined {
  const { path } = waitOf(run, waitId);
  const above = path
    .split('/')
    .map((_key, depth, keys) => run.steps.get(keys.slice(0, depth).join('/')))
    .findLast((step) => step && hasSubAgent(run, step));
  return above && idOf(run, above);
}

function endOf(run: Run, { status, output, error }: Step, subagentRunId: string, asks: boolean): AGUIEvent {
  if (error) return { type: EventType.SUBAGENT_ERROR, subagentRunId, ...error };
  const finished = { type: EventType.SUBAGENT_FINISHED, subagentRunId } as const;
  if (status === 'success') return { ...finished, result: output ?? undefined, outcome: { type: 'success' } };
  const own = asks ? openInterrupts(run).filter(({ id }) => subAgentAsking(run, id) === subagentRunId) : [];
  return { ...finished, outcome: { type: 'suspended', interruptIds: own.map(({ id }) => id) } };
}

/** Announces the agents that a run hands work to, and has each local one followed until its step ends. */
export class SubAgents {
  private readonly open = new Map<string, { id: string; unfollow?: Unfollow }>();

  /** `parentId` is the run's own id as a sub-agent, and `callIdOf` gives a call's id as the client knows it. */
  constructor(
    private readonly stage: Stage,
    private readonly parentId?: string,
    private readonly callIdOf = (id: string): string => id,
  ) {}

  /** Comes before the item's own events, so that a sub-agent ends before its call has a result. */
  async before(item: FeedItem): Promise<void> {
    if (item.type === 'rest') await this.suspend(item.run);
    if (item.type === 'event' && item.event.type === 'StepEnded') await this.end(item.run, item.event.path);
  }

  async after(item: FeedItem, since = item.run.updatedAt): Promise<void> {
    const { run } = item;
    const starts = item.type === 'event' && (item.event.type === 'StepStarted' || item.event.type === 'StepDelegated');
    const paths = item.type === 'begin' ? run.frames.keys() : starts && 'path' in item.event ? [item.event.path] : [];
    for (const path of paths) {
      const step = run.steps.get(path);
      if (step && hasSubAgent(run, step)) await this.start(run, step, item.type === 'begin' ? since : '');
    }
  }

  async suspend(run: Run): Promise<void> {
    for (const path of [...this.open.keys()]) await this.end(run, path);
  }

  private async start(run: Run, step: Step, since: string): Promise<void> {
    const id = idOf(run, step);
    await this.stage.send([
      {
        type: EventType.SUBAGENT_STARTED,
        subagentRunId: id,
        name: step.delegation?.route.agentCode ?? run.origin.agentCode,
        parentSubagentRunId: this.parentId,
        parentToolCallId: step.call?.id && this.callIdOf(step.call.id),
      },
    ]);
    this.open.set(step.path, { id, unfollow: childRunIdOf(run, step) ? this.stage.follow(id, since) : undefined });
  }

  private async end(run: Run, path: string): Promise<void> {
    const entry = this.open.get(path);
    if (!entry) return;
    this.open.delete(path);
    await entry.unfollow?.();
    // The client is asked only under the ids of the run that it started.
    await this.stage.send([endOf(run, stepAt(run, path), entry.id, this.parentId === undefined)]);
  }
}
