import type { RebuildProgress } from '../../../projections/tables/index.ts';
import { exact } from '../terminal.ts';

const WIDTH = 20;
const REDRAW_MS = 100;
const PLAIN_LINE_MS = 5000;
const STAGES = { folding: 'Folding', indexing: 'Indexing', swapping: 'Swapping' };

type Output = Pick<NodeJS.WriteStream, 'isTTY' | 'write'>;

/** Redraws one line on a terminal. Elsewhere it writes a line now and then. */
export function progressBar(output: Output): { show(progress: RebuildProgress): void; clear(): void } {
  let shown: { stage: string; atMs: number } | undefined;
  return {
    show({ stage, events, fraction, upTo }) {
      const atMs = performance.now();
      if (shown?.stage === stage && atMs - shown.atMs < (output.isTTY ? REDRAW_MS : PLAIN_LINE_MS)) return;
      shown = { stage, atMs };
      const reached = upTo ? `, to ${exact(upTo.slice(0, 'YYYY-MM-DDTHH:MM'.length))}` : '';
      const figures = `${Math.floor(fraction * 100)}%, ${events.toLocaleString('en-US')} events${reached}`;
      const bar = '#'.repeat(Math.floor(fraction * WIDTH)).padEnd(WIDTH, '-');
      output.write(output.isTTY ? `\r${STAGES[stage]} [${bar}] ${figures}\x1b[K` : `${STAGES[stage]}: ${figures}\n`);
    },
    clear() {
      if (output.isTTY && shown) output.write('\r\x1b[K');
    },
  };
}
