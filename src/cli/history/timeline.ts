import { dollarsOf, moneyText } from '../../../aggregates/cost.ts';
import { openingMessages } from '../../../aggregates/input.ts';
import { type Message, textOf, type Usage } from '../../../aggregates/message.ts';
import type { EventOf, ModelCall, RunEvent } from '../../../aggregates/run/events.ts';
import { evolve } from '../../../aggregates/run/evolve.ts';
import { initial, needsPerson, type Run, type Step, stepAt, waitOf } from '../../../aggregates/run/state.ts';
import { type StoredEvent, upcast } from '../../../aggregates/stored-event.ts';
import { callText, WAITS_FOR } from '../wording.ts';

/** Something that happened in a run, in words. */
export type Moment = { at: string; kind: string; text: string; step?: string };

type Told = [kind: string, text: string];

export function tokensText({ inputTokens, outputTokens }: Usage): string {
  if (inputTokens === undefined && outputTokens === undefined) return 'tokens unknown';
  return `${inputTokens ?? 'unknown'} tokens in, ${outputTokens ?? 'unknown'} out`;
}

function modelCallText({ provider, model, usage, costNanos }: ModelCall): string {
  const cost = costNanos === undefined ? '' : `, ${moneyText(dollarsOf(costNanos))}`;
  return `${provider}/${model} (${tokensText(usage)}${cost})`;
}

function messageText(message: Message): string {
  if (message.role === 'assistant') return `(assistant) ${textOf(message.parts)}`;
  if (typeof message.content === 'string') return message.content;
  return message.content.map((part) => (part.type === 'text' ? part.text : `(${part.type})`)).join(' ');
}

const nameOf = ({ kind, name }: Step): string => (kind === 'model' ? 'the model turn' : name);

function stepEnding(step: Step): Told | undefined {
  const { kind, name, status, error, output, modelCall, parts = [], tries } = step;
  if (step.delegation && status === 'success') return ['result', callText(step.delegation.route.agentCode, output)];
  // The others tell nothing that their children or the tree do not.
  const isRetold = step.children.size > 0 && !step.call && !step.delegation;
  if (kind === 'agent_loop' || isRetold || (kind !== 'model' && !step.call && !error)) return undefined;
  const subject = modelCall ? modelCallText(modelCall) : nameOf(step);
  const afterTries = tries ? ` after ${tries} tries` : '';
  if (error) return [status, `${subject}${afterTries}: ${error.message} (${error.code})`];
  if (status === 'deferred') return [status, callText(name, output)];
  if (step.call) return ['result', `${callText(name, output)}${afterTries}`];
  return ['model', [subject, textOf(parts)].filter(Boolean).join(': ')];
}

function waitEnding({ waitId, resolution, decision, answeredBy, content }: EventOf<'WaitEnded'>, run: Run): Told {
  const { name } = stepAt(run, waitOf(run, waitId).path);
  const by = answeredBy === undefined ? '' : ` by ${answeredBy}`;
  const payload = content ? ` ${JSON.stringify(content.payload)}` : '';
  return ['answer', `${name}: ${decision ?? resolution}${by}${payload}`];
}

function tell(event: RunEvent, before: Run, run: Run): Told | undefined {
  switch (event.type) {
    case 'RunCreated':
      return ['input', openingMessages(run.id, run.input).map(messageText).join('\n')];
    case 'TurnAwaited':
      return ['queued', 'behind another run of its thread'];
    case 'RunClaimed':
      return before.workerId === null ? undefined : ['takeover', `by worker ${event.workerId} from ${before.workerId}`];
    case 'StepScheduled': {
      const { call, name, input } = stepAt(run, event.path);
      return call && ['call', callText(name, input)];
    }
    case 'StepStarted': {
      const { kind, name, input, attempt } = stepAt(run, event.path);
      return kind === 'tool' && attempt > 1 ? ['again', `${callText(name, input)}, attempt ${attempt}`] : undefined;
    }
    case 'AttemptEnded':
      return [event.status, `${nameOf(stepAt(run, event.path))}: ${event.content.error} (${event.errorCode})`];
    case 'StepEnded':
      return stepEnding(stepAt(run, event.path));
    case 'WaitOpened': {
      const { reason, path, input, message, question, relayed, expiresAt } = waitOf(run, event.waitId);
      const step = stepAt(run, path);
      if (reason === 'sleep') return ['sleep', `${step.name}, until ${expiresAt}`];
      if (reason === 'delegation') return ['delegate', callText(step.delegation?.route.agentCode ?? step.name, input)];
      const subject =
        reason === 'retry' ? nameOf(step) : (question?.name ?? callText(relayed?.tool ?? step.name, input));
      return ['wait', [`for ${WAITS_FOR[reason]} ${subject}`, message].filter(Boolean).join('\n')];
    }
    case 'WaitEnded':
      return needsPerson(waitOf(run, event.waitId)) ? waitEnding(event, run) : undefined;
    case 'LateOutcomeRecorded': {
      const { output = null, error } = event.content;
      const outcome = `${event.status} ${error ?? JSON.stringify(output)}`;
      return ['late', `${stepAt(run, event.path).name}, attempt ${event.attempt}: ${outcome}`];
    }
    case 'StopRequested':
      return ['stop', `${event.content.error}${event.requestedBy ? ` Asked by ${event.requestedBy}.` : ''}`];
    case 'RunEnded': {
      const error = run.outcome?.error;
      return ['end', error ? `${event.status}: ${error.message} (${error.code})` : event.status];
    }
    default:
      return undefined;
  }
}

/** Folds a run's stream, leaving out the bookkeeping. */
export function timelineOf(events: readonly StoredEvent[]): { run: Run; timeline: Moment[] } {
  const timeline: Moment[] = [];
  let run = initial;
  for (const stored of events) {
    const event = upcast<RunEvent>(stored);
    const before = run;
    run = evolve(before, event);
    const told = tell(event, before, run);
    if (!told) continue;
    const step = 'path' in event ? event.path : 'waitId' in event ? waitOf(run, event.waitId).path : undefined;
    timeline.push({ at: event.at, kind: told[0], text: told[1], step });
  }
  return { run, timeline };
}
