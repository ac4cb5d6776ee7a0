const PAUSE_MS = { terminal: 100, file: 5000 };
const CLEAR_TO_END = '\x1b[K';
const BAR_WIDTH = 20;

type Output = { isTTY?: boolean; write(text: string): unknown };

export type Progress = { stage: string; fraction: number; detail: string };

/** One line that is redrawn in a terminal, and an occasional line elsewhere. Quick work shows none, unless `atOnce`. */
export function progressLine(output: Output): { show(text: string, atOnce?: boolean): void; clear(): void } {
  const pauseMs = output.isTTY ? PAUSE_MS.terminal : PAUSE_MS.file;
  let shownAtMs = performance.now();
  return {
    show(text, atOnce) {
      if (!atOnce && performance.now() - shownAtMs < pauseMs) return;
      shownAtMs = performance.now();
      output.write(output.isTTY ? `\r${text}${CLEAR_TO_END}` : `${text}\n`);
    },
    clear: () => void (output.isTTY && output.write(`\r${CLEAR_TO_END}`)),
  };
}

/** For work of a known size. Each stage is shown as it begins. */
export function progressBar(output: Output): { show(progress: Progress): void; clear(): void } {
  const line = progressLine(output);
  let shownStage: string | undefined;
  return {
    show({ stage, fraction, detail }) {
      const bar = output.isTTY ? ` [${'#'.repeat(Math.floor(fraction * BAR_WIDTH)).padEnd(BAR_WIDTH, '-')}]` : ':';
      line.show(`${stage}${bar} ${Math.floor(fraction * 100)}%, ${detail}`, stage !== shownStage);
      shownStage = stage;
    },
    clear: line.clear,
  };
}

export const eventsText = (count: number): string =>
  `${count.toLocaleString('en')} ${count === 1 ? 'event' : 'events'}`;
