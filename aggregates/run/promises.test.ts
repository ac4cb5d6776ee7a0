import { expect, test } from 'vitest';
import { TOOLS } from '../../test/aggregates/run.test-kit.ts';
import { forAnyErasedHistory, forAnyHistory, WRITTEN } from '../../test/aggregates/run-histories.test-kit.ts';
import { callsOf } from '../message.ts';
import { decide } from './decide.ts';
import { due } from './due.ts';
import { evolve } from './evolve.ts';
import { hasEnded, initial, RUN_STATUSES, stepAt } from './state.ts';
import { transcriptOf } from './transcript.ts';

const ofType = (events, wanted) => events.filter(({ type }) => type === wanted);
const apartFromLate = (events) => events.filter(({ type }) => type !== 'LateOutcomeRecorded');

const evenIfErased = (check) => {
  forAnyHistory(check);
  forAnyErasedHistory(check);
};

/** Each tool call with its tool, if it has one, and its own events in order. */
const callsIn = ({ run, events }) =>
  [...run.steps.values()]
    .filter(({ call }) => call)
    .map((step) => ({
      step,
      tool: TOOLS.find(({ name }) => name === step.name),
      events: events.filter(({ path, waitId }) => (path ?? run.waits.get(waitId)?.path) === step.path),
    }));

/** Each start of a tool, as its worker finds it. */
const startsIn = ({ sent }) =>
  sent.flatMap(({ before, events, after }) =>
    ofType(events, 'StepStarted')
      .map(({ path }) => ({ before, step: stepAt(after, path) }))
      .filter(({ step }) => step.call),
  );

test('the histories reach every status, event, wait, answer and ending', () => {
  const reached = new Set();
  forAnyHistory((history) => {
    for (const { value } of history.machineSteps) reached.add(`run ${value}`);
    for (const { decision } of history.sent) reached.add(decision.refusal?.code);
    for (const { type, status, reason, resolution, decision, errorCode } of history.events) {
      reached.add(type).add(errorCode);
      reached.add(`${type} ${status ?? reason ?? decision ?? resolution}`);
    }
    for (const { before, step } of startsIn(history)) {
      if (step.attempt > 1) reached.add(`restart ${step.name}`);
      if (step.attempt === 1 && stepAt(before, step.path).call.cleared) reached.add('retry of an earlier call');
      if (step.call.approved && !stepAt(before, step.path).call.checked) reached.add('edited start');
    }
  });
  const each = (prefix, names) => names.split(' ').map((name) => `${prefix}${name}`);
  const wanted = [
    ...each('run ', `alias ${RUN_STATUSES.join(' ')}`),
    ...each('Run', 'Created Aliased Claimed Released Suspended Woken Concluded Ended'),
    ...each('Turn', 'Awaited Offered Taken'),
    ...each('', 'StepScheduled StepStarted StateMerged StateReplaced LateOutcomeRecorded StopRequested'),
    ...each('StepEnded ', 'success failed cancelled refused unknown'),
    ...each('AttemptEnded ', 'failed interrupted'),
    ...each('WaitOpened ', 'tool_call tool_outcome_unknown frontend_tool retry'),
    ...each('WaitEnded ', 'approved denied retry done failed resolved cancelled expired abandoned'),
    ...each('', 'unknown_tool invalid_input missing_scopes max_steps token_budget loop_limit denied crashed'),
    ...each('approval_', 'denied cancelled expired'),
    ...each('RUN_', 'CLAIM_LOST ALREADY_EXISTS INVALID_STATE NOT_FOUND'),
    ...each('', 'AUTH_FORBIDDEN INTERRUPT_NOT_FOUND INTERRUPT_ALREADY_RESOLVED VALIDATION_FAILED'),
    ...each('restart shop.', 'lookup charge email refund'),
    'retry of an earlier call',
    'edited start',
  ];
  expect(wanted.filter((name) => !reached.has(name))).toEqual([]);
});

test('the machine and the fold agree at every inner step', () => {
  evenIfErased(({ machineSteps }) => {
    const folded = machineSteps.map(({ before, decision }) => (decision.value ?? []).reduce(evolve, before).status);
    expect(machineSteps.map(({ value }) => value)).toEqual(folded);
  });
});

test('a command sent again at once gives no events and no error', () => {
  evenIfErased(({ sent }) => {
    for (const { command, after } of sent.filter(({ events }) => events.length > 0)) {
      expect(decide(after, command), command.type).toEqual({ ok: true, value: [] });
    }
  });
});

test('a command sent again later adds nothing, and only a claim that was lost since is refused', () => {
  forAnyHistory(({ sent, run }) => {
    const effective = sent.filter(({ events }) => events.length > 0);
    for (const [index, { command }] of effective.entries()) {
      for (const state of [effective[index + 1]?.after, effective[index + 4]?.after, run].filter(Boolean)) {
        const again = decide(state, command);
        const isLost = command.type === 'ClaimRun' && state.attempt > command.claim;
        expect(again.value ?? again.refusal.code, command.type).toEqual(isLost ? 'RUN_CLAIM_LOST' : []);
      }
    }
  });
});

test('an ended run takes nothing but late outcomes', () => {
  forAnyHistory(({ sent }) => {
    expect(apartFromLate(sent.filter(({ before }) => hasEnded(before)).flatMap(({ events }) => events))).toEqual([]);
  });
});

test('a late outcome comes alone, and changes nothing else', () => {
  const essence = (run) => ({ ...run, version: 0, steps: run.steps.map((step) => ({ ...step, reported: [] })).toJS() });
  forAnyHistory(({ sent }) => {
    for (const { before, events, after } of sent.filter(({ events }) => apartFromLate(events).length < events.length)) {
      expect(events).toHaveLength(1);
      expect(essence(after)).toEqual(essence(before));
    }
  });
});

test('a stale claim advances nothing, and claims rise by one', () => {
  evenIfErased(({ sent, events }) => {
    const stale = sent.filter(
      ({ before, command }) =>
        ['ReleaseRun', 'ReviewStep', 'ReportOutcome'].includes(command.type) &&
        (command.workerId !== before.workerId || command.claim !== before.attempt),
    );
    expect(apartFromLate(stale.flatMap((one) => one.events))).toEqual([]);
    const claims = ofType(events, 'RunClaimed').map(({ attempt }) => attempt);
    expect(claims).toEqual(claims.map((_, index) => index + 1));
  });
});

test('a run keeps its claim while a step executes, and waits only when none can proceed', () => {
  evenIfErased(({ sent }) => {
    for (const { after: run } of sent) {
      if (run.executing.size > 0) expect([run.status, typeof run.workerId]).toEqual(['running', 'string']);
      if (run.status.startsWith('waiting')) expect([run.workerId, due(run)?.work ?? false]).toEqual([null, false]);
    }
  });
});

test('doing what is due and answering the interrupts ends any run, with nothing left open', () => {
  forAnyHistory(({ undisturbed: run }) => {
    expect(['success', 'failed', 'cancelled', 'alias']).toContain(run.status);
    expect([...run.openWaits, ...run.ready, ...run.executing]).toEqual([]);
    expect(due(run)).toBeUndefined();
  });
});

test('every step ends exactly once, and nothing starts after its end or after a stop', () => {
  evenIfErased(({ events }) => {
    const paths = (type) => ofType(events, type).map(({ path }) => path);
    expect(paths('StepEnded').sort()).toEqual([...new Set(paths('StepScheduled'))].sort());
    for (const [index, { type, path }] of events.entries()) {
      if (type !== 'StepEnded' && type !== 'StopRequested') continue;
      expect(ofType(events.slice(index), 'StepStarted').filter((one) => !path || one.path === path)).toEqual([]);
    }
  });
});

test('every wait ends exactly once, and takes no answer after its deadline', () => {
  forAnyHistory(({ events, run }) => {
    const ids = (type) => ofType(events, type).map(({ waitId }) => waitId);
    expect(ids('WaitEnded').sort()).toEqual([...new Set(ids('WaitOpened'))].sort());
    const isLate = ({ at, waitId }) => at >= (run.waits.get(waitId).expiresAt ?? 'never');
    expect(events.filter(({ answeredBy }) => answeredBy).filter(isLate)).toEqual([]);
  });
});

test('whenever a model or a thread reads the transcript, each call is followed by its one result, in order', () => {
  forAnyHistory(({ sent }) => {
    for (const { after: run, events } of sent) {
      const isRead = run.outcome || run.executing.some((path) => stepAt(run, path).kind === 'model');
      if (events.length === 0 || !isRead) continue;
      const messages = transcriptOf(run);
      const replies = messages.filter(({ role }) => role === 'assistant');
      expect(messages.map(({ id, callId }) => callId ?? id)).toEqual(
        replies.flatMap(({ id, parts }) => [id, ...callsOf(parts).map(({ callId }) => callId)]),
      );
      expect(new Set(messages.map(({ id }) => id)).size).toBe(messages.length);
      expect(replies.filter(({ parts }) => parts.length === 0)).toEqual([]);
    }
  });
});

test('a tool that is not safe to repeat starts again only after a "retry" from someone entitled', () => {
  forAnyHistory((history) => {
    for (const { tool, events } of callsIn(history)) {
      if (tool?.readOnly || tool?.idempotent) continue;
      const mark = ({ type, decision }) => (type === 'StepStarted' ? 'start ' : decision === 'retry' ? 'retry ' : '');
      expect(events.map(mark).join('')).not.toContain('start start');
      for (const { answeredBy } of events.filter(({ decision }) => decision === 'retry')) {
        expect(tool.approverScope ? ['root', 'fay'] : ['root']).toContain(answeredBy);
      }
    }
  });
});

test('a restart keeps its key and its input, and a key is never used for another call', () => {
  forAnyHistory((history) => {
    const first = new Map();
    for (const { step } of startsIn(history)) {
      const start = [step.call.idempotencyKey, step.name, step.input];
      expect(start[0]).toMatch(/^\w{32}$/);
      for (const name of [step.path, start[0]]) {
        if (!first.has(name)) first.set(name, start);
        expect(start).toEqual(first.get(name));
      }
    }
  });
});

test('a call equal to one whose outcome is unknown does not start until a person has answered about it', () => {
  forAnyHistory(({ sent }) => {
    const doubted = new Set();
    for (const { events, after } of sent) {
      for (const { type, path, waitId, status, decision } of events) {
        const step = after.steps.get(path ?? after.waits.get(waitId)?.path);
        const call = JSON.stringify([step?.name, step?.input]);
        if (type === 'StepEnded' && status === 'unknown') doubted.add(call);
        if (['retry', 'done', 'failed'].includes(decision)) doubted.delete(call);
        if (type !== 'StepStarted' || step.attempt > 1 || !doubted.has(call)) continue;
        expect(after.waits.some((wait) => wait.path === path && wait.end.decision === 'retry')).toBe(true);
      }
    }
  });
});

test('only an approval given in time starts a guarded tool, and what starts is what was approved', () => {
  forAnyHistory((history) => {
    for (const { before, step } of startsIn(history)) {
      const tool = TOOLS.find(({ name }) => name === step.name);
      expect(tool.scopes).toEqual([]);
      const approval = before.waits.find(({ path, reason }) => path === step.path && reason === 'tool_call');
      if (!approval && tool.approval !== 'always') continue;
      expect(approval.end).toMatchObject({ resolution: 'resolved', payload: { approved: true } });
      expect(approval.end.at < (approval.expiresAt ?? 'never')).toBe(true);
      expect(tool.approverScope ? ['root', 'fay'] : ['root', 'ada']).toContain(approval.end.answeredBy);
      const edit = approval.end.payload.input;
      // An edit is parsed like any input, and one verdict in these histories makes the amount 100.
      expect(edit ? [edit, { ...edit, amount: 100 }] : [approval.input]).toContainEqual(step.input);
    }
  });
});

test('a call is "refused" only if it never started, and never "cancelled" if it may have taken effect', () => {
  forAnyHistory((history) => {
    for (const { step, tool, events } of callsIn(history)) {
      if (step.attempt > 0) expect(step.status).not.toBe('refused');
      else expect(step.status).not.toBe('unknown');
      if (!tool?.readOnly && ofType(events, 'AttemptEnded').length > 0) expect(step.status).not.toBe('cancelled');
    }
  });
});

test('nobody outside the run or its approvals changes it', () => {
  forAnyHistory(({ sent }) => {
    const outside = sent.filter(({ command: { by } }) => by && (by.id === 'bob' || by.tenant !== 'acme'));
    expect(outside.filter(({ decision }) => decision.ok).map(({ command }) => command.by)).toEqual([]);
    const byApprover = sent.filter(({ command }) => command.by?.id === 'fay').flatMap(({ events }) => events);
    expect(ofType(byApprover, 'StateReplaced')).toEqual([]);
  });
});

test('events fold to the same run after a trip through JSON', () => {
  const plain = (run) => ({ ...run, steps: run.steps.toJS(), waits: run.waits.toJS() });
  evenIfErased(({ events, run }) => {
    expect(plain(JSON.parse(JSON.stringify(events)).reduce(evolve, initial))).toEqual(plain(run));
  });
});

test('what people, models and tools wrote appears only under `content`', () => {
  evenIfErased(({ events, run }) => {
    expect(JSON.stringify(events.map(({ content: _content, ...facts }) => facts))).not.toContain(WRITTEN);
    if (run.status !== 'alias') expect(JSON.stringify(events)).toContain(WRITTEN);
  });
});

test('the erased histories reach every status that an erasure can strike in, and a tool that outlives its tombstone', () => {
  const reached = new Set();
  forAnyErasedHistory(({ sent }) => {
    for (const { before, command, events, after } of sent) {
      if (events.length > 0) reached.add(`${command.type} ${before.status}`);
      if (after.erasedAt && after.executing.size > 0) reached.add('running tool');
      if (before.marker) reached.add(`late ${command.type}`);
    }
  });
  const wanted = [
    ...RUN_STATUSES.map((status) => `EraseRun ${status}`),
    ...['ExpireRun success', 'RecordPurge erased', 'running tool'],
    ...['ReportOutcome', 'EndWaits', 'ClaimRun', 'CreateRun', 'AliasRun'].map((type) => `late ${type}`),
  ];
  expect(wanted.filter((name) => !reached.has(name))).toEqual([]);
});

test('after a tombstone nothing starts or is answered, and doing what is due leaves only the marker', () => {
  forAnyErasedHistory(({ events, run }) => {
    const begun = events.findIndex(({ type }) => type === 'RunErasureRequested' || type === 'RunErased');
    if (begun === -1) return;
    const after = events.slice(begun);
    expect(after.filter(({ type, answeredBy }) => type === 'StepStarted' || answeredBy)).toEqual([]);
    const marker = events.findIndex(({ type }) => type === 'RunErased');
    expect(events.slice(marker).map(({ type }) => type)).toEqual(['RunErased', 'RunPurged']);
    expect(ofType(events.slice(0, marker), 'RunEnded')).toHaveLength(1);
    expect([run.status, due(run)]).toEqual(['erased', undefined]);
    expect(JSON.stringify([run, events.slice(marker)])).not.toContain(WRITTEN);
  });
});

test('a marker gives the same run and version to a reader that saw all, some or none of what came before', () => {
  forAnyErasedHistory(({ events, run }) => {
    const marker = events.findIndex(({ type }) => type === 'RunErased');
    if (marker === -1) return;
    expect(run.version).toBe(events.length);
    for (const seen of [0, 1, Math.floor(marker / 2)]) {
      expect([...events.slice(0, seen), ...events.slice(marker)].reduce(evolve, initial)).toEqual(run);
    }
    const whole = events.slice(0, marker).reduce(evolve, initial);
    expect([run.usage, run.outcome.status, run.endedAt]).toEqual([whole.usage, whole.status, whole.endedAt]);
    expect(due(evolve(initial, events[marker]))).toEqual({ work: false, purgeBefore: marker + 1 });
  });
});

test('retention erases a run only if it has no thread and ended before the time', () => {
  forAnyErasedHistory(({ sent }) => {
    for (const { before: run, command, events } of sent.filter(({ command }) => command.type === 'ExpireRun')) {
      const isExpired = hasEnded(run) && !run.marker && !run.origin.threadId && run.endedAt < command.before;
      expect(events.map(({ type }) => type)).toEqual(isExpired ? ['RunErased'] : []);
    }
  });
});

test('a tool call records the scopes that its tool requires', () => {
  forAnyHistory((history) => {
    for (const { step, tool } of callsIn(history)) expect(step.requiredScopes ?? []).toEqual(tool?.scopes ?? []);
  });
});
