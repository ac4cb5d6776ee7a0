import { hasEnded, type Run } from '../../../aggregates/run/state.ts';
import { runView } from '../../../projections/views.ts';
import { modelInUse } from '../app/model-in-use.ts';
import { Conversation } from '../conversation/conversation.ts';
import { Keyboard } from '../conversation/keyboard.ts';
import { Screen } from '../conversation/screen.ts';
import { followTurn, type Seat } from '../conversation/turn.ts';
import { accepted, EXIT, type ExitCode } from '../exit.ts';
import { Interruptions } from '../signals.ts';
import { oneLine, printJson } from '../terminal.ts';
import { inputShape } from '../wording.ts';

type Options = { thread?: string; workflowVersion?: number; json?: boolean };

/** Gives each turn's run once it is at rest. A run that still waits is the last. */
async function* turns(seat: Seat, unfinished: Run | undefined): AsyncGenerator<Run> {
  const { conversation, keyboard } = seat;
  const interruptions = new Interruptions();
  for (let run = unfinished; run && !interruptions.isTerminating; run = await conversation.pickUp()) {
    seat.screen.line(`Picking up run ${run.id}.`);
    yield await followTurn(seat, run.id, run.version, interruptions.next());
  }
  while (!interruptions.isTerminating) {
    const interrupted = interruptions.next();
    const line = await keyboard.ask('you> ', interrupted);
    if (line === undefined) return;
    if (line === '') continue;
    const said = await conversation.say(line);
    // A person can try again. A script would go on to send its answers as messages.
    const mayRetry = !said.ok && said.refusal.code === 'VALIDATION_FAILED' && process.stdin.isTTY;
    if (mayRetry) seat.screen.line(`Not accepted: ${oneLine(said.refusal.message)}`);
    else yield await followTurn(seat, accepted(said).run.id, 0, interrupted);
  }
}

export default async function chat(path: string, agent: string | undefined, options: Options): Promise<ExitCode> {
  const conversation = await Conversation.open({
    path,
    agent,
    thread: options.thread,
    workflowVersion: options.workflowVersion,
  });
  const { engine, agentCode, chatCommand } = conversation;
  const output = options.json ? process.stderr : process.stdout;
  const screen = new Screen(output, agentCode);
  const keyboard = new Keyboard(output);
  try {
    const unfinished = await conversation.pickUp();
    const isStored = !engine.catalog.find(agentCode);
    const { model, note } = isStored ? { model: 'a stored workflow', note: '' } : modelInUse(engine.catalog, agentCode);
    screen.line(`Talking to ${agentCode} (${model}). Ctrl-C cancels a turn, and Ctrl-D leaves.`);
    if (note) screen.line(note);
    const shape = inputShape(engine.catalog.find(agentCode)?.definition);
    if (shape) screen.line(`It takes JSON on one line: ${shape}`);
    let exitCode: ExitCode = EXIT.ok;
    for await (const run of turns({ conversation, keyboard, screen }, unfinished)) {
      if (options.json) printJson(runView(run));
      if (run.status === 'failed') exitCode = EXIT.failed;
      if (hasEnded(run)) continue;
      screen.line(`The run still waits. To answer: ${chatCommand}`);
      return EXIT.waiting;
    }
    screen.line(`To continue: ${chatCommand}`);
    return exitCode;
  } finally {
    keyboard.close();
    await engine.stop();
  }
}
