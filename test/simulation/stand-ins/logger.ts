import type { Logger } from '../../../projections/ports.ts';
import { currentWorld } from '../current-world.ts';

export function createLogger(): Logger {
  const world = currentWorld();
  const at =
    (level: keyof Logger) =>
    ({ err }: { err?: unknown }, message: string): void => {
      if (level !== 'debug') world.trace(() => `logs ${level}: ${message} ${err ?? ''}`);
      if (level === 'error') world.tell('loggedError', message, err);
    };
  return { debug: at('debug'), info: at('info'), warn: at('warn'), error: at('error') };
}
