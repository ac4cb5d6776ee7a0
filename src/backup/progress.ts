const PAUSE_MS = { terminal: 200, file: 5000 };
const CLEAR_LINE = '\r\x1b[K';

type Output = { isTTY?: boolean; write(text: string): unknown };
export type ProgressLine = { show(text: string): void; clear(): void };

/** One line that is redrawn in a terminal, and an occasional line elsewhere. Quick work shows none. */
export function progressLine(output: Output): ProgressLine {
  let shownAtMs = performance.now();
  return {
    show(text) {
      if (performance.now() - shownAtMs < (output.isTTY ? PAUSE_MS.terminal : PAUSE_MS.file)) return;
      shownAtMs = performance.now();
      output.write(output.isTTY ? CLEAR_LINE + text : `${text}\n`);
    },
    clear: () => void (output.isTTY && output.write(CLEAR_LINE)),
  };
}

export const eventsText = (count: number): string =>
  `${count.toLocaleString('en')} ${count === 1 ? 'event' : 'events'}`;
