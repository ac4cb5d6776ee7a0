import { hasEnded, type Run } from '../../../aggregates/run/state.ts';
import { type Interrupt, openInterrupts } from '../../../projections/views.ts';
import { exact, oneLine } from '../terminal.ts';
import type { Conversation } from './conversation.ts';
import type { Keyboard } from './keyboard.ts';
import { describeInterrupt, promptFor, readAnswer } from './questions.ts';
import type { Screen } from './screen.ts';

export type Seat = { conversation: Conversation; keyboard: Keyboard; screen: Screen };

/** Asks until the interrupt is settled, here or elsewhere. False if the input ends first, which answers nothing. */
async function settle(seat: Seat, runId: string, interrupt: Interrupt, cancel: AbortSignal): Promise<boolean> {
  const { conversation, keyboard, screen } = seat;
  screen.line(`Waiting for ${describeInterrupt(interrupt)}`);
  if (interrupt.askedBy) screen.line(`  The agent ${exact(interrupt.askedBy)} asks.`);
  // A question may quote a draft. Each line is indented, so that none can pass for the terminal's own.
  const { message, question } = interrupt;
  if (message) for (const line of question ? message.split(/\r?\n/) : [message]) screen.line(`  ${exact(line)}`);
  keyboard.forgetTypedAhead();
  const over = new AbortController();
  const watching = conversation
    .until(runId, ({ openWaits }) => !openWaits.has(interrupt.id), AbortSignal.any([over.signal, cancel]))
    .finally(() => over.abort());
  try {
    for (;;) {
      const line = await keyboard.ask(promptFor(interrupt), over.signal);
      if (line === undefined) return over.signal.aborted;
      const answer = readAnswer(interrupt, line);
      const sent = answer && (await conversation.answer(runId, answer));
      if (sent?.ok) return true;
      screen.line(sent ? `Not accepted: ${oneLine(sent.refusal.message)}` : 'That is not one of the answers.');
    }
  } finally {
    over.abort();
    await watching;
  }
}

/** Shows a run from a version on, and asks its questions. Gives it once it has ended, or waits with nobody to ask. */
export async function followTurn(seat: Seat, runId: string, afterVersion: number, cancel: AbortSignal): Promise<Run> {
  const { conversation, screen } = seat;
  let shownVersion = afterVersion;
  const showUntilRest = async (signal: AbortSignal): Promise<Run | undefined> => {
    for await (const item of conversation.feed(runId, shownVersion, signal)) {
      screen.show(item);
      shownVersion = item.run.version;
      if (item.type === 'rest') return item.run;
    }
    return undefined;
  };

  for (let run = await showUntilRest(cancel); run; run = await showUntilRest(cancel)) {
    const [interrupt] = hasEnded(run) ? [] : openInterrupts(run);
    if (!interrupt || !(await settle(seat, runId, interrupt, cancel))) return run;
  }
  const cancelled = await conversation.cancel(runId);
  return (await showUntilRest(conversation.engine.closing)) ?? cancelled;
}
