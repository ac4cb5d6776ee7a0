import { ALL_PAUSES } from '../../../aggregates/pauses.ts';
import { changePause } from '../../../commands/pause.ts';
import type { Storage } from '../../storage.ts';
import { withExistingStorage } from '../existing-storage.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { inColumns } from '../history/columns.ts';
import { matchingRuns } from '../run-filters.ts';
import { exact, print, printJson, shellWord } from '../terminal.ts';

type Options = { reason?: string; force?: boolean; json?: boolean };

async function list({ context }: Storage, json = false): Promise<void> {
  const pauses = [...(await context.pauses.load(ALL_PAUSES)).sortBy(({ since }) => since)];
  const rows = pauses.map(([agent, { since, reason = '' }]) => [agent, since.replace(/\.\d+/, ''), reason].map(exact));
  if (json) printJson(pauses.map(([agent_code, { since, reason = null }]) => ({ agent_code, since, reason })));
  else print(rows.length === 0 ? 'No agent is paused.' : inColumns([['AGENT', 'SINCE', 'REASON'], ...rows]).join('\n'));
}

async function hold(storage: Storage, agentCode: string, { reason, force, json }: Options): Promise<void> {
  // Whoever mistypes a name in an emergency must not be told that all is well.
  if (!force && (await matchingRuns(storage.tables, { agentCode }, 1).next()).done) {
    throw new Mistake(`No agent named "${agentCode}" has run on this store. Check the name, or add --force.`);
  }
  const changed = await changePause(storage.context, { type: 'PauseAgent', agentCode, reason });
  const next = `Steps that are running finish, and the rest wait for: refold unpause ${shellWord(agentCode)}`;
  if (json) printJson({ agent_code: agentCode, paused: true, changed });
  else print(`${exact(agentCode)} ${changed ? 'is' : 'was already'} paused. ${next}`);
}

export default async function pause(agentCode: string | undefined, options: Options): Promise<ExitCode> {
  if (agentCode === undefined && (options.reason !== undefined || options.force)) {
    throw new Mistake('Name the agent to pause.');
  }
  await withExistingStorage((storage) =>
    agentCode === undefined ? list(storage, options.json) : hold(storage, agentCode, options),
  );
  return EXIT.ok;
}
