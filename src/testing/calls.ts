import { copyOf, type Json } from '../../aggregates/json.ts';
import { stepAt } from '../../aggregates/run/state.ts';
import type { Context } from '../../commands/context.ts';

export type MadeCall = { tool: string; input: Json | undefined; runId: string };

/** Gives a list that grows by each call of a tool that passes its guards and starts. */
export function recordCalls({ runs }: Context): readonly MadeCall[] {
  const calls: MadeCall[] = [];
  runs.observe({
    committed(run, runId, before) {
      for (const path of run.executing) {
        const { kind, name, input, attempt } = stepAt(run, path);
        const isNew = !before.executing.has(path) || stepAt(before, path).attempt !== attempt;
        if (isNew && kind === 'tool') calls.push({ tool: name, input: copyOf(input), runId });
      }
    },
  });
  return calls;
}
