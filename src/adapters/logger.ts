import { pino } from 'pino';
import { StoreUnavailable } from '../../commands/ports.ts';
import type { Logger } from '../../projections/ports.ts';
import type { HideSecrets } from '../secrets.ts';

/** JSON leaves these as they are, and a terminal obeys them. */
const CONTROLS = /[\u007f-\u009f\p{Bidi_Control}]/gu;

const escapeControls = (line: string): string =>
  line.replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** In an outage every request and run fails alike, so each kind of line about it is written once in this time. */
const OUTAGE_QUIET_MS = 10_000;

function quietInOutages(logger: Logger): Logger {
  const toldAtMs = new Map<string, number>();
  return {
    debug: logger.debug.bind(logger),
    info: logger.info.bind(logger),
    warn: logger.warn.bind(logger),
    error(fields, message) {
      if ('err' in fields && fields.err instanceof StoreUnavailable) {
        if (performance.now() - (toldAtMs.get(message) ?? Number.NEGATIVE_INFINITY) < OUTAGE_QUIET_MS)
          return logger.debug(fields, message);
        toldAtMs.set(message, performance.now());
      }
      logger.error(fields, message);
    },
  };
}

/** JSON lines on standard error, which leaves standard output to what a command prints. */
export const createLogger = (level: string, hideSecrets: HideSecrets): Logger =>
  quietInOutages(
    pino(
      { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
      { write: (line) => void process.stderr.write(escapeControls(hideSecrets(line))) },
    ),
  );
