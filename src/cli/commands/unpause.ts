import { ALL_PAUSES } from '../../../aggregates/pauses.ts';
import { changePause } from '../../../commands/pause.ts';
import { withExistingStorage } from '../existing-storage.ts';
import { EXIT, type ExitCode } from '../exit.ts';
import { exact, print, printJson } from '../terminal.ts';

export default async function unpause(agentCode: string, { json }: { json?: boolean }): Promise<ExitCode> {
  await withExistingStorage(async ({ context }) => {
    const changed = await changePause(context, { type: 'UnpauseAgent', agentCode });
    const others = [...(await context.pauses.load(ALL_PAUSES)).keys()];
    const said = `${exact(agentCode)} ${changed ? 'goes on' : 'was not paused'}.`;
    if (json) printJson({ agent_code: agentCode, paused: false, changed });
    else print(others.length === 0 ? said : `${said} Still paused: ${others.map(exact).join(', ')}.`);
  });
  return EXIT.ok;
}
