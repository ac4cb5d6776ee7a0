import { decide } from '../../aggregates/run/decide.ts';
import { evolve } from '../../aggregates/run/evolve.ts';
import { initial, openWaitsOf, stepAt } from '../../aggregates/run/state.ts';
import { revisionOf } from '../../aggregates/run/work.ts';

const person = (id, more = {}) => ({ id, tenant: 'acme', roles: [], scopes: [], attributes: {}, ...more });

export const PEOPLE = {
  owner: person('ada', { scopes: ['finance'] }),
  stranger: person('bob'),
  admin: person('root', { roles: ['admin'] }),
  approver: person('fay', { scopes: ['finance'] }),
  foreignAdmin: person('root', { tenant: 'other', roles: ['admin'] }),
  foreignApprover: person('fay', { tenant: 'other', scopes: ['finance'] }),
  namesake: person('ada', { tenant: 'other' }),
};

export const APPROVAL_TIMEOUT_MS = 60_000;

export const toolNamed = (name, more = {}) => ({
  name: `shop.${name}`,
  wireName: name,
  description: name,
  inputSchema: {},
  scopes: [],
  readOnly: false,
  idempotent: false,
  approval: 'never',
  timeoutMs: 1000,
  retry: { attempts: 1, delayMs: 0 },
  ...more,
});

export const TOOLS = [
  toolNamed('lookup', { readOnly: true }),
  toolNamed('charge', { idempotent: true }),
  toolNamed('email'),
  toolNamed('refund', { approval: 'always', approvalTimeoutMs: APPROVAL_TIMEOUT_MS }),
  toolNamed('payout', { approval: 'always', approverScope: 'finance' }),
  toolNamed('purge', { approval: 'always', scopes: ['danger'] }),
];

export function definitionWith(more = {}) {
  const limits = { maxSteps: 8, loopLimit: 3, modelAttempts: 5, toolResultSeenBytes: 1000 };
  const config = { instructions: 'Help.', model: null, tools: TOOLS, ...limits, ...more };
  const graph = { entry_node: 'agent', nodes: [{ key: 'agent', type: 'agent_loop', config }], edges: [] };
  return { agentCode: 'support', description: '', scopes: [], onBusy: 'queue', graph };
}

export const creation = ({ threadId = undefined, principal = PEOPLE.owner, input = 'Hello' } = {}) => ({
  type: 'CreateRun',
  origin: { ...initial.origin, runId: 'r1', agentCode: 'support', keySeed: 'seed', requestDigest: 'first', threadId },
  principal,
  input,
  client: { tools: [{ name: 'confetti', description: input, inputSchema: {} }] },
});

export const modelCall = { provider: 'p', model: 'm', requestDigest: 'd', usage: { inputTokens: 7, outputTokens: 3 } };
export const ALLOW = { ruling: 'allow', mayRunAgain: true };
export const CANCEL = { type: 'StopRun', status: 'cancelled', error: { code: 'cancelled', message: 'Cancelled.' } };
export const TIMED_OUT = { status: 'unknown', error: { code: 'timeout', message: 'Too slow.' } };

/** A run with a clock, and the commands that workers and people send it. */
export class DrivenRun {
  run = initial;
  events = [];
  nowMs = Date.parse('2030-01-01T00:00:00Z');

  constructor(readonly definition = definitionWith()) {}

  get fence() {
    return { workerId: this.run.claimedBy ?? 'nobody', claim: this.run.attempt };
  }

  get waits() {
    return openWaitsOf(this.run);
  }

  step(key) {
    return stepAt(this.run, `agent/${key}`);
  }

  decide(command) {
    return decide(this.run, command);
  }

  send(command) {
    const decision = this.decide({ at: new Date(this.nowMs).toISOString(), definition: this.definition, ...command });
    if (decision.ok) {
      this.events.push(...decision.value);
      this.run = decision.value.reduce(evolve, this.run);
    }
    return decision;
  }

  /** Takes the run. If a worker holds it, that worker has crashed. */
  claim(workerId = `worker-${this.run.attempt % 2}`) {
    return this.send({ type: 'ClaimRun', workerId, claim: this.run.attempt + 1, from: this.run.workerId });
  }

  review({ path }, verdict = ALLOW, fence = undefined) {
    if (!fence && this.run.workerId === null) this.claim();
    const revision = revisionOf(stepAt(this.run, path));
    return this.send({ type: 'ReviewStep', path, revision, verdict, ...(fence ?? this.fence) });
  }

  report({ path, attempt }, outcome, fence = this.fence) {
    return this.send({ type: 'ReportOutcome', path, attempt, outcome, ...fence });
  }

  /** Ends the model turn under way. */
  modelGives(outcome) {
    if (this.run.workerId === null) this.claim();
    return this.report(stepAt(this.run, this.run.executing.first()), { modelCall, ...outcome });
  }

  /** Each call is a tool's name and its arguments. */
  modelCalls(...calls) {
    const parts = calls.map(([name, input = {}], index) => ({
      type: 'call',
      callId: `c${this.run.version}-${index}`,
      name,
      arguments: typeof input === 'string' ? input : JSON.stringify(input),
    }));
    return this.modelGives({ status: 'success', parts });
  }

  /** With no payload, the answer cancels the wait. */
  answer(by, payload = undefined, wait = this.waits[0], state = undefined) {
    const answers = [{ waitId: wait.id, resolution: payload === undefined ? 'cancelled' : 'resolved', payload }];
    return this.send({ type: 'EndWaits', by, answers, state });
  }

  pass(ms) {
    this.nowMs += ms;
    return this.send({ type: 'EndWaits', answers: [] });
  }
}

/** A run whose first model turn is under way. */
export function givenRun(config = {}, created = {}) {
  const driven = new DrivenRun(definitionWith(config));
  driven.send(creation(created));
  driven.review({ path: 'agent' });
  return driven;
}

/** A run whose model has asked for one call, which the guards have seen. */
export function givenCall(name, input = {}, verdict = ALLOW) {
  const driven = givenRun();
  driven.modelCalls([name, input]);
  driven.review(driven.step('call-1'), verdict);
  return driven;
}
