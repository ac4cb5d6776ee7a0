const WIDTH = 20;
const REDRAW_MS = 100;
const PLAIN_LINE_MS = 5000;

type Output = Pick<NodeJS.WriteStream, 'isTTY' | 'write'>;

export type Progress = { stage: string; fraction: number; detail: string };

/** Redraws one line on a terminal. Elsewhere it writes a line now and then. */
export function progressBar(output: Output): { show(progress: Progress): void; clear(): void } {
  let shown: { stage: string; atMs: number } | undefined;
  return {
    show({ stage, fraction, detail }) {
      const atMs = performance.now();
      if (shown?.stage === stage && atMs - shown.atMs < (output.isTTY ? REDRAW_MS : PLAIN_LINE_MS)) return;
      shown = { stage, atMs };
      const figures = `${Math.floor(fraction * 100)}%, ${detail}`;
      const bar = '#'.repeat(Math.floor(fraction * WIDTH)).padEnd(WIDTH, '-');
      output.write(output.isTTY ? `\r${stage} [${bar}] ${figures}\x1b[K` : `${stage}: ${figures}\n`);
    },
    clear() {
      if (output.isTTY && shown) output.write('\r\x1b[K');
    },
  };
}
