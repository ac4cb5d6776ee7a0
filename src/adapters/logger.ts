import { pino } from 'pino';
import type { Logger } from '../../projections/ports.ts';
import type { HideSecrets } from '../secrets.ts';

/** JSON lines on standard error, which leaves standard output to what a command prints. */
export const createLogger = (level: string, hideSecrets: HideSecrets): Logger =>
  pino(
    { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    { write: (line) => void process.stderr.write(hideSecrets(line)) },
  );
