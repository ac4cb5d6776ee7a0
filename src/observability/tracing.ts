import { asText, mapStrings } from '../../aggregates/json.ts';
import { isSampled } from '../../aggregates/run/span-ids.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { w3cTraceIdOf } from '../../aggregates/trace-context.ts';
import type { Context } from '../../commands/context.ts';
import type { Logger } from '../../projections/ports.ts';
import type { HideSecrets } from '../secrets.ts';
import type { TracingSettings } from '../settings/tracing.ts';
import { TIMED_OUT, within } from '../worker/waiting.ts';
import { type Content, contentOfAttempt, contentOfRun } from './span-content.ts';
import { openSpanExport } from './span-export.ts';
import { loopOfAgent, type Span, spanOfAttempt, spanOfRun, spanOfWait } from './spans.ts';
import { watchRuns } from './watch-runs.ts';

/** Half of what a shutdown keeps back for closing. */
const FLUSH_MS = 1000;
const MAX_CONTENT_LENGTH = 16_384;

/** Exports a span, whole, when this process records its end. So nothing is held for a run that is under way. */
export function startTracing(
  settings: TracingSettings,
  { context, logger, hideSecrets }: { context: Context; logger: Logger; hideSecrets: HideSecrets },
): { stop(): Promise<void> } {
  const spans = openSpanExport(settings, logger);
  const definitionOf = ({ origin }: Run) => context.definitions.of(origin.definitionChecksum);

  function withContent(span: Span, content: Content): Span {
    const attributes = { ...span.attributes };
    for (const [key, value] of Object.entries(content)) {
      if (value !== undefined) attributes[key] = asText(mapStrings(value, hideSecrets)).slice(0, MAX_CONTENT_LENGTH);
    }
    return { ...span, attributes, error: span.error && { ...span.error, message: hideSecrets(span.error.message) } };
  }

  function send(run: Run, span: Span, contentOf: () => Content = () => ({})): void {
    if (!isSampled(run.origin, settings.sampling)) return;
    const shown =
      settings.capturesContent && run.erasedAt === undefined
        ? withContent(span, contentOf())
        : { ...span, error: span.error && { code: span.error.code, message: '' } };
    spans.send(w3cTraceIdOf(run.origin), shown);
  }

  watchRuns(context, logger, {
    attemptEnded: (run, step, ending) => {
      const definition = definitionOf(run);
      if (step.path === loopOfAgent(definition)) return;
      send(run, spanOfAttempt(run, definition, step, ending), () => contentOfAttempt(step, ending));
    },
    waitEnded: (run, wait) => {
      // Those two are all that their steps do.
      if (wait.reason !== 'sleep' && wait.reason !== 'delegation') send(run, spanOfWait(run, definitionOf(run), wait));
    },
    runEnded: (run) => send(run, spanOfRun(run, definitionOf(run)), () => contentOfRun(run)),
  });

  return {
    async stop() {
      if ((await within(context.timers, FLUSH_MS, spans.flush())) !== TIMED_OUT) return;
      logger.warn({}, 'The OTLP collector did not take the last spans in time.');
    },
  };
}
