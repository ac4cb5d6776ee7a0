import { pino } from 'pino';
import type { Logger } from '../../projections/ports.ts';
import type { HideSecrets } from '../secrets.ts';

/** JSON leaves these as they are, and a terminal obeys them. */
const CONTROLS = /[\u007f-\u009f\p{Bidi_Control}]/gu;

const escapeControls = (line: string): string =>
  line.replace(CONTROLS, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, '0')}`);

/** JSON lines on standard error, which leaves standard output to what a command prints. */
export const createLogger = (level: string, hideSecrets: HideSecrets): Logger =>
  pino(
    { level, timestamp: pino.stdTimeFunctions.isoTime, formatters: { level: (label) => ({ level: label }) } },
    { write: (line) => void process.stderr.write(escapeControls(hideSecrets(line))) },
  );
