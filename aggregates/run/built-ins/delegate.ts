import { z } from 'zod';
import type { AgentLoopConfig } from '../../definition/definition.ts';
import { quoted } from '../../expression/problem.ts';
import { startDelegation } from '../delegating/start.ts';
import { servicesOf } from '../delegating/sub-agent.ts';
import { lastWaitId } from '../derived-ids.ts';
import type { Failure, RunEvent } from '../events.ts';
import { frameAt } from '../frames.ts';
import { parentOf, type Run, type Step, stepAt } from '../state.ts';
import { endedWith, waitOpened } from '../step-events.ts';
import type { BuiltIn } from './built-in.ts';

const Task = z.object({
  task: z.string().regex(/\S/, 'must not be empty'),
  // Models write null or nothing for an argument that they mean to leave out.
  to: z.string().nullish(),
});
type Task = z.infer<typeof Task>;

/** Of a call that has passed its guards. */
export const taskOf = ({ input }: Step): Task => input as Task;

export const isDelegateCall = ({ name, call }: Step): boolean => call?.runner === 'built_in' && name === 'delegate';

/** Whether `to` names another agent, and not a service for a sub-agent. */
export const isDelegate = ({ delegation }: AgentLoopConfig, to: unknown): to is string =>
  delegation?.agents.some(({ name }) => name === to) ?? false;

const asks = (step: Step, { task, to }: Task): boolean =>
  isDelegateCall(step) && step.attempt > 0 && taskOf(step).task === task && (taskOf(step).to || '') === (to || '');

/** The call that does, or did, the same work. One that came to nothing may be made again. */
function equalCall(run: Run, { path }: Step, task: Task): Step | undefined {
  const found = stepAt(run, parentOf(path)).children.find((each) => {
    const step = stepAt(run, each);
    return (step.status === 'success' || run.frames.has(each)) && asks(step, task);
  });
  return found === undefined ? undefined : stepAt(run, found);
}

function share(run: Run, step: Step, { path: first, status, delegation }: Step, at: string): RunEvent[] {
  const { path } = step;
  const started: RunEvent = { type: 'StepStarted', at, path };
  if (status === 'success') return [started, { type: 'StepEnded', at, path, status, outputFrom: first }];
  const joined: RunEvent[] = delegation ? [{ type: 'DelegationJoined', at, path, delegationId: delegation.id }] : [];
  return [started, ...joined, waitOpened(run, step, at, { reason: 'delegation' })];
}

/** Adds, to what a sub-agent does next, the same end for the equal calls that wait for it. */
export function sharingEnd(run: Run, subAgent: Step, events: RunEvent[]): RunEvent[] {
  const [end] = events;
  if (end?.type !== 'StepEnded' || end.path !== subAgent.path) return events;
  const waiting = [...frameAt(run, parentOf(subAgent.path)).open]
    .map((path) => stepAt(run, path))
    .filter((step) => step.status === 'waiting' && asks(step, taskOf(subAgent)))
    .sort((one, other) => one.sequence - other.sequence);
  return events.concat(
    waiting.flatMap((step): RunEvent[] => [
      { type: 'WaitEnded', at: end.at, waitId: lastWaitId(run, step), resolution: 'resolved' },
      { ...end, path: step.path },
    ]),
  );
}

/** A plan that says when to hand work on holds the model to the steps before that. */
function skipsAhead({ plan = [] }: Run, { to }: Task): Failure | undefined {
  const handsOn = (task: string): boolean =>
    /delegat|notif/.test(task) || (!!to && task.split(/[^\w-]+/).includes(to.toLowerCase()));
  const place = plan.findIndex(({ task }) => handsOn(task.toLowerCase()));
  const open = plan.slice(0, Math.max(place, 0)).find(({ status }) => status !== 'done');
  if (!open) return undefined;
  const message = `Your plan has the step ${JSON.stringify(open.task)} before it hands work on. Finish that first, or change the plan.`;
  return { code: 'plan_conflict', message };
}

export const delegate: BuiltIn<Task> = {
  description:
    'Hand a task to another agent and wait for its answer. It sees only the task, so put in all that it needs. ' +
    'Without "to", a fresh helper with your own tools does the task.',
  input: Task,
  againstConfig(config, { to }) {
    const known = [...(config.delegation?.agents ?? []).map(({ name }) => name), ...servicesOf(config)];
    if (!to || known.includes(to)) return undefined;
    const choice = known.length > 0 ? `Choose one of ${known.join(', ')}, or leave` : 'Leave';
    return { code: 'invalid_input', message: `You cannot delegate to ${quoted(to)}. ${choice} "to" out.` };
  },
  againstPlan: skipsAhead,
  begin(run, step, input, at, { definition, config, route, taskInput }) {
    const { path } = step;
    const { task, to } = input;
    const equal = equalCall(run, step, input);
    if (equal) return share(run, step, equal, at);
    if (!config.delegation || !isDelegate(config, to)) {
      return [{ type: 'StepStarted', at, path, subAgent: to ? { service: to } : {} }];
    }
    return route
      ? startDelegation(run, definition, step, { ...config.delegation, route, input: taskInput ?? task }, at)
      : [endedWith(at, path, 'refused', { code: 'no_route', message: `No way to ${to} was found.` })];
  },
};
