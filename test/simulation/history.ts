import type { DelegationEvent } from '../../aggregates/delegation/events.ts';
import { idInStream } from '../../aggregates/identifiers.ts';
import type { EventOf, RunEvent } from '../../aggregates/run/events.ts';
import type { DomainEvent } from '../../aggregates/stored-event.ts';
import type { Process } from './machine/scheduler.ts';
import type { World } from './world.ts';

export type StepRecord = {
  scheduled: EventOf<'StepScheduled'>;
  key?: string;
  /** Whether an attempt has started and not ended. */
  isRunning: boolean;
  ended?: EventOf<'StepEnded'>;
  waits: WaitRecord[];
};

export type WaitRecord = { opened: EventOf<'WaitOpened'>; ended?: EventOf<'WaitEnded'> };

export type RunRecord = {
  id: string;
  created: EventOf<'RunCreated'>;
  creator: Process;
  steps: Map<string, StepRecord>;
  waits: Map<string, WaitRecord>;
  claims: number;
  holder?: Process;
  isSuspended: boolean;
  cancelledAtMs?: number;
  isFailing?: boolean;
  concluded?: EventOf<'RunConcluded'>;
  ended?: EventOf<'RunEnded'>;
};

const DETAILS = ['path', 'name', 'status', 'reason', 'resolution', 'decision', 'errorCode', 'attempt', 'kind'];

const describe = (event: DomainEvent): string =>
  [event.type, ...DETAILS.flatMap((detail) => Reflect.get(event, detail) ?? [])].join(' ');

/** What the durable log says. It shares no code with the aggregates, so that their mistakes are not its own. */
export class History {
  readonly runs = new Map<string, RunRecord>();
  readonly openDelegations = new Set<string>();

  constructor(private readonly world: World) {}

  add(stream: string, events: DomainEvent[], by: Process): void {
    const runId = idInStream('run', stream);
    const delegationId = idInStream('delegation', stream);
    this.world.trace(
      () => `appends to ${stream}${events.map((event) => `\n${' '.repeat(20)}${describe(event)}`).join('')}`,
      by,
    );
    for (const event of events) {
      const { type, status, decision, resolution, errorCode, reason } = event as Record<string, unknown>;
      this.world.met.add([type, decision ?? resolution ?? errorCode ?? status ?? reason ?? []].flat().join(' '));
      if (runId !== undefined) this.addToRun(runId, event as RunEvent, by);
      if (delegationId !== undefined) this.addToDelegation(delegationId, event as DelegationEvent);
    }
  }

  openRuns(): RunRecord[] {
    return [...this.runs.values()].filter((run) => !run.ended);
  }

  /** The latest, because a call that a person allows after an equal one of unknown outcome takes over its key. */
  stepWithKey(runId: string, key: string): StepRecord | undefined {
    return [...(this.runs.get(runId)?.steps.values() ?? [])].findLast((step) => step.key === key);
  }

  private addToDelegation(id: string, { type }: DelegationEvent): void {
    if (type === 'DelegationRequested') this.openDelegations.add(id);
    if (type === 'DelegationSettled') this.openDelegations.delete(id);
  }

  private addToRun(id: string, event: RunEvent, by: Process): void {
    if (event.type === 'RunCreated') {
      const empty = { steps: new Map(), waits: new Map(), claims: 0, isSuspended: false };
      this.runs.set(id, { id, created: event, creator: by, ...empty });
    }
    const run = this.runs.get(id);
    if (!run) return;
    this.world.tell('recording', run, event, by);
    this.fold(run, event, by);
    if (event.type === 'WaitOpened') this.world.people.notice(run, event);
  }

  private fold(run: RunRecord, event: RunEvent, by: Process): void {
    const change = (path: string, changes: Partial<StepRecord>): unknown =>
      Object.assign(run.steps.get(path) ?? {}, changes);
    switch (event.type) {
      case 'RunClaimed':
        return void Object.assign(run, { claims: event.attempt, holder: by });
      case 'RunReleased':
        return void Object.assign(run, { holder: undefined });
      case 'RunSuspended':
        return void Object.assign(run, { holder: undefined, isSuspended: true });
      case 'RunWoken':
        return void Object.assign(run, { isSuspended: false });
      case 'RunConcluded':
        return void Object.assign(run, { holder: undefined, concluded: event });
      case 'RunEnded':
        return void Object.assign(run, { ended: event });
      case 'StopRequested':
        if (event.status === 'cancelled') run.cancelledAtMs ??= this.world.scheduler.nowMs;
        else run.isFailing = true;
        return;
      case 'StepScheduled':
        return void run.steps.set(event.path, { scheduled: event, isRunning: false, waits: [] });
      case 'StepStarted':
        return void change(event.path, { key: event.idempotencyKey, isRunning: true });
      case 'AttemptEnded':
        return void change(event.path, { isRunning: false });
      case 'StepEnded':
        return void change(event.path, { isRunning: false, ended: event });
      case 'WaitOpened': {
        const wait = { opened: event };
        run.waits.set(event.waitId, wait);
        return void run.steps.get(event.path)?.waits.push(wait);
      }
      case 'WaitEnded':
        return void Object.assign(run.waits.get(event.waitId) ?? {}, { ended: event });
    }
  }
}
