import type { Usage } from '../../aggregates/message.ts';
import type { Context } from '../../commands/context.ts';
import type { Metrics } from '../../gateways/http/measure.ts';
import { BREAKER_STATES } from '../../gateways/outbound/breakers.ts';
import type { Outbound } from '../../gateways/outbound/outbound.ts';
import type { Logger } from '../../projections/ports.ts';
import type { Tables } from '../../projections/tables/index.ts';
import type { Throttles } from '../worker/throttles.ts';
import type { Queue } from '../worker/worker.ts';
import type { Instruments } from './instruments.ts';
import { Labels } from './labels.ts';
import { probe } from './probe.ts';
import { durationMsOf, watchRuns } from './watch-runs.ts';

type Sources = {
  context: Context;
  logger: Logger;
  tables: Tables;
  queue: Queue;
  outbound: Outbound;
  throttles: Throttles;
  storeAnswers(): Promise<boolean>;
};

type Note = (instruments: Instruments) => void;

/** prom-client is slow to load, so it waits for the first scrape, or for this many notes. */
const NOTES_BEFORE_LOADING = 4096;

const TOKEN_TYPES = Object.entries({
  input: 'inputTokens',
  output: 'outputTokens',
  cache_read: 'cacheReadTokens',
  cache_write: 'cacheWriteTokens',
  reasoning: 'reasoningTokens',
} as const);

function countRuns({ context, logger }: Sources, labels: Labels, note: (note: Note) => void): void {
  // A note holds labels and numbers, and never a run.
  const noteStep = (step: { kind: string; name: string; status: string }, seconds: number, usage?: Usage): void =>
    note(({ stepSeconds, tokens }) => {
      stepSeconds.observe(step, seconds);
      for (const [type, key] of TOKEN_TYPES) if (usage?.[key]) tokens.inc({ model: step.name, type }, usage[key]);
    });
  const noteRun = (run: { agent: string; status: string }): void => note(({ runsEnded }) => runsEnded.inc(run));
  watchRuns(context, logger, {
    attemptEnded: (run, step, ending) =>
      noteStep(
        { kind: step.kind, name: labels.step(run, step, ending), status: ending.status },
        durationMsOf(ending) / 1000,
        ending.modelCall?.usage,
      ),
    runEnded: (run) => noteRun({ agent: labels.agent(run), status: run.status }),
  });
}

function readBreakers(
  { outbound, throttles }: Sources,
  labels: Labels,
  { outboundBreakers, toolBreakers }: Instruments,
): void {
  const states = outbound.breakerStates();
  for (const state of BREAKER_STATES) outboundBreakers.set({ state }, states.filter((its) => its === state).length);
  toolBreakers.reset();
  for (const [name, its] of throttles.breakerStates()) {
    for (const state of BREAKER_STATES)
      toolBreakers.inc({ tool: labels.tool(name, false), state }, Number(state === its));
  }
}

export function createMetrics(sources: Sources): Metrics {
  const { context, tables, queue, storeAnswers } = sources;
  const labels = new Labels();
  const lagNow = probe(context.timers, () => tables.lag());
  const early: Note[] = [];
  let loaded: Instruments | undefined;
  let loading: Promise<Instruments> | undefined;

  function load(): Promise<Instruments> {
    loading ??= import('./instruments.ts').then(({ createInstruments }) => {
      loaded = createInstruments();
      for (const note of early.splice(0)) note(loaded);
      return loaded;
    });
    return loading;
  }

  function take(note: Note): void {
    if (loaded) note(loaded);
    // The next scrape meets the same failure, and reports it.
    else if (early.push(note) === NOTES_BEFORE_LOADING) load().catch(() => {});
  }

  countRuns(sources, labels, take);
  return {
    answered: (request, seconds) => take(({ requestSeconds }) => requestSeconds.observe(request, seconds)),
    async scrape() {
      const [instruments, isUp, lag] = await Promise.all([load(), storeAnswers(), lagNow()]);
      instruments.queueDepth.set(queue.depth());
      instruments.executing.set(queue.executing());
      instruments.storeUp.set(Number(isUp));
      instruments.lagSeconds.set(lag ? lag.behindMs / 1000 : Number.NaN);
      if (lag) instruments.projectorStopped.set(Number(lag.stopped));
      instruments.memoryBytes.set(process.memoryUsage.rss());
      readBreakers(sources, labels, instruments);
      return instruments.registry.metrics();
    },
  };
}
