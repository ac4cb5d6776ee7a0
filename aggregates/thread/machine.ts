import { setup } from 'xstate';
import type { BusyPolicy } from '../definition/definition.ts';
import type { Json } from '../json.ts';
import { repeat, transitionsOf } from '../machine.ts';
import type { Message } from '../message.ts';
import { isOwner, type Owner } from '../principal.ts';
import { ok, type Result, refused } from '../refusal.ts';
import { type DeferCall, deferCall, joinOutcomes, type SettleCall, settleCall } from './deferred.ts';
import { type ErasureCommand, eraseThread, expireThread, markErased, recordPurge } from './erasure.ts';
import type { Summary, ThreadEvent, UnknownCalls } from './events.ts';
import { countRepeated, type Placement } from './merge.ts';
import { initial, type Thread } from './state.ts';

type FromRun = { at: string; threadId: string; runId: string; owner: Owner; agentCode: string };

type RequestTurn = FromRun & {
  type: 'RequestTurn';
  onBusy: BusyPolicy;
  maxQueued: number;
  placement: Placement;
  messages: Message[];
};

type EndTurn = FromRun & {
  type: 'EndTurn';
  messages: Message[];
  summaries?: Summary[];
  state?: Json;
  unknownCalls?: UnknownCalls;
};

export type ThreadCommand = RequestTurn | EndTurn | DeferCall | SettleCall | ErasureCommand;

type Decision = Result<ThreadEvent[]>;

const opened = ({ at, threadId, owner, agentCode }: FromRun): ThreadEvent => ({
  type: 'ThreadOpened',
  at,
  threadId,
  owner,
  agentCode,
});

const wasAddedSince = (thread: Thread, { branchFrom, seen }: Placement, { id }: Message): boolean =>
  branchFrom === null && (thread.sequencesById.get(id)?.at(-1) ?? 0) > seen;

/** Two runs were started for one message at the same moment, and the other has it. It must be answered only once. */
function isOvertaken(thread: Thread, { runId, placement, messages }: RequestTurn): boolean {
  const question = messages.at(-1);
  const isUndecided = (thread.turns.get(runId)?.status ?? 'queued') === 'queued';
  return isUndecided && question !== undefined && wasAddedSince(thread, placement, question);
}

const overtaken = (_thread: Thread, { messages }: RequestTurn): Decision =>
  refused('MESSAGE_CONFLICT', `Another run has taken the message ${messages.at(-1)?.id}. Reload the thread.`);

function granted(thread: Thread, { at, runId, placement, messages }: RequestTurn): ThreadEvent {
  // Runs that were ahead in the queue may have added messages that this one was sent too.
  const repeated = placement.branchFrom === null ? countRepeated(thread, messages, placement.seen) : 0;
  return {
    type: 'TurnGranted',
    at,
    runId,
    parentSequence: placement.branchFrom ?? thread.head,
    firstSequence: thread.entries.size + 1,
    content: { messages: messages.slice(repeated).filter((message) => !wasAddedSince(thread, placement, message)) },
  };
}

function queue(thread: Thread, { at, runId, onBusy, maxQueued }: RequestTurn): Decision {
  if (thread.turns.has(runId)) return ok([]);
  if (onBusy === 'reject') {
    return refused('THREAD_UNAVAILABLE', `Thread ${thread.id} is busy with a run. Wait for it to end, or cancel it.`);
  }
  if (thread.queue.length >= maxQueued) {
    return refused(
      'THREAD_UNAVAILABLE',
      `Thread ${thread.id} already has ${maxQueued} runs queued (LIMIT_QUEUED_PER_THREAD). Wait for one to end.`,
    );
  }
  return ok([{ type: 'TurnQueued', at, runId, replaces: onBusy === 'replace' }]);
}

// Recorded even for a run that never asked, so that a request still on its way cannot take the turn afterwards.
function withdraw(thread: Thread, { at, runId }: EndTurn): Decision {
  const status = thread.turns.get(runId)?.status ?? 'queued';
  return ok(status === 'queued' ? [{ type: 'TurnWithdrawn', at, runId }] : []);
}

function end(thread: Thread, { at, runId, messages, summaries = [], state, unknownCalls }: EndTurn): Decision {
  const place = { parentSequence: thread.head, firstSequence: thread.entries.size + 1 };
  return ok([
    ...summaries.map(
      ({ through, text }): ThreadEvent => ({ type: 'SummaryRecorded', at, runId, through, content: { text } }),
    ),
    { type: 'TurnEnded', at, runId, ...place, unknownCalls, content: { messages, state } },
    ...joinOutcomes(thread, at, messages.length),
  ]);
}

export const threadTaken = (threadId: string): Result<never> =>
  refused('THREAD_UNAVAILABLE', `The thread id ${threadId} is taken. Choose another.`);

const foreign = (thread: Thread): Decision => threadTaken(thread.id);

const by = transitionsOf<Thread, ThreadCommand, ThreadEvent>();

/** Puts a guard in front of transitions. */
const when = <Guard extends string, Transition>(guard: Guard, [transition]: Transition[], target?: string) => ({
  ...(transition as Transition),
  guard,
  target,
});

const deferring = { DeferCall: by(deferCall), SettleCall: by(settleCall) };

/** Nothing joins a thread after its tombstone, and a turn that ends then has nothing to give back. */
const closed = {
  RequestTurn: by<RequestTurn>(foreign),
  EndTurn: [when('isStranger', by<EndTurn>(foreign)), ...by<EndTurn>(repeat)],
};

export const machine = setup({
  types: {} as { context: Thread; events: ThreadCommand; emitted: ThreadEvent },
  guards: {
    isStranger: ({ context, event }) => 'owner' in event && !isOwner(event.owner, (context.remains ?? context).owner),
    isOvertaken: ({ context, event }) => event.type === 'RequestTurn' && isOvertaken(context, event),
    isNext: ({ context, event }) =>
      'runId' in event && (context.queue[0] ? context.queue[0].runId === event.runId : !context.turns.has(event.runId)),
    holdsTurn: ({ context, event }) => 'runId' in event && context.holder === event.runId,
  },
}).createMachine({
  context: initial,
  initial: 'new',
  // A command of an erasure that a status does not name is early or a repeat, and gives no events.
  states: {
    new: {
      on: {
        RequestTurn: by<RequestTurn>((thread, command) => ok([opened(command), granted(thread, command)]), 'busy'),
        EndTurn: by<EndTurn>(
          (_thread, command) => ok([opened(command), { type: 'TurnWithdrawn', at: command.at, runId: command.runId }]),
          'free',
        ),
      },
    },
    free: {
      on: {
        ...deferring,
        RequestTurn: [
          when('isStranger', by<RequestTurn>(foreign)),
          when('isOvertaken', by(overtaken)),
          when(
            'isNext',
            by<RequestTurn>((thread, command) => ok([granted(thread, command)])),
            'busy',
          ),
          ...by(queue),
        ],
        EndTurn: [when('isStranger', by<EndTurn>(foreign)), ...by(withdraw)],
        EraseThread: by(eraseThread, 'erasing'),
        ExpireThread: by(expireThread, 'erasing'),
      },
    },
    busy: {
      on: {
        ...deferring,
        RequestTurn: [when('isStranger', by<RequestTurn>(foreign)), when('isOvertaken', by(overtaken)), ...by(queue)],
        EndTurn: [when('isStranger', by<EndTurn>(foreign)), when('holdsTurn', by(end), 'free'), ...by(withdraw)],
        EraseThread: by(eraseThread, 'erasing'),
      },
    },
    erasing: { on: { ...closed, MarkErased: by(markErased, 'erased') } },
    erased: { on: { ...closed, RecordPurge: by(recordPurge) } },
  },
});
