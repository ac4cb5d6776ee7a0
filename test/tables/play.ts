import fc from 'fast-check';
import { hasEnded, needsPerson, openWaitsOf } from '../../aggregates/run/state.ts';
import { serveThread } from '../../commands/turns.ts';

export const RUN_IDS = ['a', 'b', 'c'];
const TOOLS = ['lookup', 'ship', 'refund', 'credit', 'made_up'];
const ANSWERS = {
  tool_call: [{ approved: true }, { approved: true, input: { edited: true } }, { approved: false }],
  tool_outcome_unknown: [{ action: 'retry' }, { action: 'done' }, { action: 'failed' }],
};

function modelTurn(world, run, path, dice) {
  if (dice % 5 === 0) return world.reply(run.id, 'Done.', { outputTokens: dice });
  const error = { code: 'model_error', message: 'Overloaded.' };
  if (dice % 5 === 1) return world.report(run.id, path, { status: 'failed', error, retry: { afterMs: 1 } });
  const calls = [dice >> 2, dice >> 5].map((n) => [TOOLS[n % TOOLS.length], { n }]);
  return world.reply(run.id, calls, { inputTokens: dice });
}

/** Does one of the things that can happen to the run next. */
export async function move(world, id, dice) {
  const run = await world.load(id);
  if (run.status === 'new') return world.start(id, { threadId: id === 'c' ? undefined : 't' });
  if (hasEnded(run)) return;
  if (run.outcome) return world.close(id);
  if (dice % 61 === 60) return world.cancel(id);
  if (run.turn === 'awaited') return serveThread(world.context, await world.context.threads.load('t'));
  const path = run.executing.first();
  if (path && dice % 7 === 3) return world.claim(id);
  if (!run.ready.isEmpty()) return world.review(id, run.ready.last());
  if (path && run.steps.get(path).kind === 'model') return modelTurn(world, run, path, dice);
  if (path) return world.report(id, path, { status: 'success', output: dice });
  const [wait] = openWaitsOf(run);
  if (!needsPerson(wait)) return world.send(id, { type: 'EndWaits', answers: [] });
  return world.answer(id, wait.id, ANSWERS[wait.reason][dice % 3]);
}

export const moves = fc.array(fc.tuple(fc.constantFrom(...RUN_IDS), fc.nat(9999)), { minLength: 30, maxLength: 90 });
