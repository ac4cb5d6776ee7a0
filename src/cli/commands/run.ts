import { type Json, parseJson } from '../../../aggregates/json.ts';
import { hasEnded, isAtRest, type Run } from '../../../aggregates/run/state.ts';
import { busyPolicyOf } from '../../../commands/agents/find.ts';
import { Conversation } from '../conversation/conversation.ts';
import { report } from '../conversation/report.ts';
import { accepted, type ExitCode, Mistake } from '../exit.ts';
import { stopSignal } from '../signals.ts';
import { warn } from '../terminal.ts';

type Options = { thread?: string; workflowVersion?: number; json?: boolean };

const NO_INPUT = 'Give the input too, as text or JSON: refold run APP [AGENT] "Hello".';

/** An order number such as 1001 is valid JSON too, and is still meant as text. */
function inputOf(text: string): Json {
  const json = /^\s*[{["]/.test(text) ? parseJson(text) : undefined;
  if (json === undefined && /^\s*{/.test(text)) {
    throw new Mistake('The input starts with "{" but is not valid JSON. Fix it, or send it as text in a JSON string.');
  }
  return json ?? text;
}

async function runToRest(conversation: Conversation, input: Json): Promise<Run> {
  const stop = stopSignal();
  const onBusy = busyPolicyOf(conversation.engine.context, conversation.agentCode);
  for (let earlier = await conversation.pickUp(); earlier; earlier = await conversation.pickUp()) {
    const ahead = await conversation.until(earlier.id, isAtRest, stop);
    if (hasEnded(ahead)) continue;
    if (onBusy !== 'queue') break;
    // A run queued behind a question might never start.
    throw new Mistake(`The thread's run ${ahead.id} is unfinished. Answer it first: ${conversation.chatCommand}`);
  }
  const { id } = accepted(await conversation.say(input)).run;
  warn(`Started run ${id}.`);
  const run = await conversation.until(id, isAtRest, stop);
  return isAtRest(run) ? run : conversation.cancel(id);
}

export default async function run(
  path: string,
  first: string | undefined,
  second: string | undefined,
  { thread, workflowVersion, json }: Options,
): Promise<ExitCode> {
  const [agent, text] = second === undefined ? [undefined, first] : [first, second];
  if (!text?.trim()) throw new Mistake(NO_INPUT);
  const input = inputOf(text);
  const conversation = await Conversation.open({ path, agent, thread, workflowVersion });
  try {
    if (agent === undefined && text === conversation.agentCode) throw new Mistake(NO_INPUT);
    return report(await runToRest(conversation, input), conversation.chatCommand, json);
  } finally {
    await conversation.engine.stop();
  }
}
