import { List, Map as PersistentMap } from 'immutable';
import { NOTHING_SPENT } from '../cost.ts';
import { isJsonObject, type Json, sameJson } from '../json.ts';
import { changed, changedStep } from './changed.ts';
import { callDigest } from './derived-ids.ts';
import type { EventOf } from './events.ts';
import { addChild, closeFrame, endChild, hasChildren, openFrame } from './frames.ts';
import { spend } from './spending.ts';
import { type Call, type Loop, parentOf, type Run, type Step, stepAt, waitOf } from './state.ts';
import { inputOf, outputOf } from './step-values.ts';

const NONE: readonly never[] = [];

const put = (run: Run, step: Step): Run => changed(run, { steps: run.steps.set(step.path, step) });

type Ready = Pick<Run, 'ready' | 'readyTurns'>;

const readyWith = ({ ready, readyTurns }: Run, { path, kind }: Pick<Step, 'path' | 'kind'>): Ready => ({
  ready: ready.add(path),
  readyTurns: kind === 'model' ? readyTurns.add(path) : readyTurns,
});

const readyWithout = ({ ready, readyTurns }: Run, { path }: Step): Ready => ({
  ready: ready.delete(path),
  readyTurns: readyTurns.delete(path),
});

/** Makes the call's input final. `parsed` is absent when the schema changed nothing. */
function check(step: Step, parsed: Json | undefined): Partial<Step> {
  if (!step.call || step.call.checked) return {};
  return { input: parsed === undefined ? step.call.proposed : parsed, call: { ...step.call, checked: true } };
}

/** A person's answer settles the doubt that it was about, and not that of an equal call with another key. */
function unknownCallsWithout(run: Run, { name, input, call }: Step): Run['unknownCalls'] {
  const { [callDigest(name, input)]: key, ...others } = run.unknownCalls;
  return key === call?.idempotencyKey ? others : run.unknownCalls;
}

export function scheduleStep(run: Run, event: EventOf<'StepScheduled'>): Run {
  const { path, kind, name, callId, runner, summarizes } = event;
  const parent = run.steps.get(parentOf(path));
  const input = inputOf(run, event);
  let loop: Loop | undefined = parent?.loop;
  let call: Call | undefined;
  if (loop && kind === 'model' && summarizes === undefined) loop = { ...loop, turns: loop.turns + 1 };
  if (callId !== undefined || runner !== undefined) {
    const [proposed, calledAs] = [input ?? null, event.content?.calledAs ?? name];
    let ordinal = 1;
    if (loop) {
      const equalCalls = callDigest(calledAs, proposed);
      ordinal += loop.equalCalls.get(equalCalls) ?? 0;
      loop = { ...loop, calls: loop.calls + 1, equalCalls: loop.equalCalls.set(equalCalls, ordinal) };
    }
    call = {
      id: callId,
      calledAs,
      runner,
      proposed,
      ordinal,
      checked: false,
      approved: false,
      cleared: false,
      idempotencyKey: undefined,
    };
  }
  const step: Step = {
    path,
    kind,
    name,
    sequence: run.steps.size + 1,
    status: 'pending',
    attempt: 0,
    setbacks: NONE,
    reported: NONE,
    waitCount: 0,
    scheduledAt: event.at,
    input,
    inputFrom: event.inputFrom,
    outputAs: event.outputAs,
    children: List(),
    call,
    requiredScopes: event.requiredScopes,
    summarizes,
  };
  const steps = run.steps.set(path, step);
  const withParent = parent
    ? steps.set(parent.path, changedStep(parent, { children: parent.children.push(path), loop }))
    : steps;
  return addChild(changed(run, { steps: withParent, ...readyWith(run, event) }), path);
}

const openLoop = ({ memory, subAgent, content }: EventOf<'StepStarted'>): Loop => ({
  instructions: content?.instructions,
  memory,
  notes: content?.notes,
  delegates: content?.delegates,
  subAgent,
  turns: 0,
  calls: 0,
  spent: NOTHING_SPENT,
  equalCalls: PersistentMap(),
});

export function startStep(run: Run, event: EventOf<'StepStarted'>): Run {
  const { at, path, idempotencyKey, content } = event;
  const before = stepAt(run, path);
  const checked = changedStep(before, check(before, content?.input));
  const { kind, call } = checked;
  const step = changedStep(checked, {
    status: 'running',
    attempt: before.attempt + 1,
    startedAt: at,
    group: event.group,
    call: call && { ...call, idempotencyKey, cleared: false },
    loop: kind === 'agent_loop' || kind === 'llm' || event.subAgent ? openLoop(event) : undefined,
  });
  const started = changed(run, {
    steps: run.steps.set(path, step),
    ...readyWithout(run, step),
    executing: kind === 'model' || kind === 'tool' ? run.executing.add(path) : run.executing,
    unknownCalls: call?.cleared ? unknownCallsWithout(run, checked) : run.unknownCalls,
  });
  return hasChildren(step) ? openFrame(started, step, event) : started;
}

export function endAttempt(run: Run, event: EventOf<'AttemptEnded'>): Run {
  const { at, path, status, modelCall, fallback, retry } = event;
  const step = stepAt(run, path);
  const { attempt, startedAt = at } = step;
  const error = { code: event.errorCode, message: event.content.error };
  const setbacks = [...step.setbacks, { attempt, status, startedAt, endedAt: at, error, modelCall, fallback, retry }];
  const reported = status === 'failed' ? [...step.reported, attempt] : step.reported;
  return {
    ...put(spend(run, path, event), { ...step, status: 'pending', setbacks, reported }),
    ...readyWith(run, step),
    executing: run.executing.delete(path),
  };
}

export function endStep(run: Run, event: EventOf<'StepEnded'>): Run {
  const { at, path, status, errorCode, modelCall, tries, content } = event;
  const step = stepAt(run, path);
  const ended = changedStep(step, {
    status,
    endedAt: at,
    output: outputOf(run, step, event),
    error: errorCode && { code: errorCode, message: content?.error ?? '' },
    parts: content?.parts,
    modelCall,
    tries,
    // A tool that was given up on may still report.
    reported: step.status === 'running' && status !== 'unknown' ? [...step.reported, step.attempt] : step.reported,
  });
  const key = status === 'unknown' ? step.call?.idempotencyKey : undefined;
  return changed(endChild(closeFrame(put(spend(run, path, event), ended), path), event), {
    crashes: 0,
    ...readyWithout(run, step),
    executing: run.executing.delete(path),
    unknownCalls: key ? { ...run.unknownCalls, [callDigest(step.name, step.input)]: key } : run.unknownCalls,
  });
}

export function recordLateOutcome(run: Run, { path, attempt }: EventOf<'LateOutcomeRecorded'>): Run {
  const step = stepAt(run, path);
  return put(run, { ...step, reported: [...step.reported, attempt] });
}

export function openWait(run: Run, event: EventOf<'WaitOpened'>): Run {
  const { at, waitId: id, path, reason, expiresAt, approverScope, content } = event;
  const before = stepAt(run, path);
  const step: Step = {
    ...before,
    ...check(before, content?.input),
    status: 'waiting',
    waitCount: before.waitCount + 1,
  };
  const wait = {
    id,
    path,
    reason,
    openedAt: at,
    message: content?.message,
    question: content?.question,
    relayed: content?.relayed,
    expiresAt,
    approverScope,
    input: step.input,
  };
  return {
    ...put(run, step),
    crashes: 0,
    ...readyWithout(run, step),
    waits: run.waits.set(id, wait),
    openWaits: run.openWaits.add(id),
  };
}

function approve(step: Step, call: Call, payload: Json | undefined): Step {
  const edit = isJsonObject(payload) ? payload.input : undefined;
  // What was shown is already parsed, and a schema that converts must not convert it twice.
  if (edit === undefined || sameJson(edit, step.input)) return { ...step, call: { ...call, approved: true } };
  // An edit makes it another call: it is checked again, and is no longer the retry of an earlier one.
  const anew = { proposed: edit, checked: false, cleared: false, idempotencyKey: undefined };
  return { ...step, input: edit, call: { ...call, ...anew, approved: true } };
}

function clear(run: Run, step: Step, call: Call): Step {
  const idempotencyKey = call.idempotencyKey ?? run.unknownCalls[callDigest(step.name, step.input)];
  return { ...step, call: { ...call, cleared: true, idempotencyKey } };
}

function afterAnswer(run: Run, step: Step, { decision, content }: EventOf<'WaitEnded'>): Step {
  if (!step.call || decision === undefined || decision === 'denied') return step;
  return decision === 'approved' ? approve(step, step.call, content?.payload) : clear(run, step, step.call);
}

export function endWait(run: Run, event: EventOf<'WaitEnded'>): Run {
  const { at, waitId, resolution, answeredBy, messageId, decision, content } = event;
  const wait = waitOf(run, waitId);
  const step = afterAnswer(run, stepAt(run, wait.path), event);
  // A retry may yet be refused or cancelled, so then the doubt stands until the call starts.
  const isSettled = decision === 'done' || decision === 'failed';
  const end = { at, version: run.version - 1, resolution, answeredBy, messageId, decision, payload: content?.payload };
  return {
    ...put(run, { ...step, status: 'pending' }),
    unknownCalls: isSettled ? unknownCallsWithout(run, step) : run.unknownCalls,
    ...readyWith(run, step),
    waits: run.waits.set(waitId, { ...wait, end }),
    openWaits: run.openWaits.delete(waitId),
  };
}
