import { type Json, parseJson } from '../../../aggregates/json.ts';
import { isAtRest } from '../../../aggregates/run/state.ts';
import { cancelRun } from '../../../commands/cancel-run.ts';
import { awaitRun } from '../../../commands/find.ts';
import { forkRun } from '../../../commands/fork.ts';
import { withOwnEngine } from '../app/own-engine.ts';
import { report } from '../conversation/report.ts';
import { DEV_USER } from '../dev-user.ts';
import { settingsOfExistingStore } from '../existing-storage.ts';
import { accepted, type ExitCode, Mistake } from '../exit.ts';
import { stopSignal } from '../signals.ts';
import { warn } from '../terminal.ts';
import { counted } from '../wording.ts';

type Options = {
  step?: string;
  instructions?: string;
  model?: string;
  result?: string;
  currentCode?: boolean;
  allow?: string[];
  json?: boolean;
};

function resultOf(text: string): Json {
  const json = parseJson(text);
  if (json === undefined && /^\s*[{[]/.test(text))
    throw new Mistake('--result begins like JSON, but is not valid JSON.');
  return json === undefined ? text : json;
}

export default async function fork(path: string, sourceId: string, options: Options): Promise<ExitCode> {
  const { step, instructions, model, currentCode, allow: allowTools, json } = options;
  const result = options.result === undefined ? undefined : resultOf(options.result);
  return withOwnEngine(path, await settingsOfExistingStore(), async ({ context }, ownRuns) => {
    const newRunId = context.ids.uuid();
    ownRuns.add(newRunId);
    const code = currentCode ? 'current' : 'pinned';
    accepted(
      await forkRun(context, DEV_USER, sourceId, { step, instructions, model, result, code, allowTools, newRunId }),
    );
    warn(`The fork is run ${newRunId}.`);
    const waited = await awaitRun(context, newRunId, isAtRest, { signal: stopSignal() });
    const run = isAtRest(waited) ? waited : accepted(await cancelRun(context, DEV_USER, newRunId));
    const kept = run.steps.count(({ inherited }) => !!inherited);
    warn(`It took ${counted(kept, 'step')} from the record.`);
    for (const { error } of run.steps.values()) if (error?.code === 'side_effect_withheld') warn(error.message);
    return report(run, `the console, or POST /api/runs/${run.id}/resume`, json);
  });
}
