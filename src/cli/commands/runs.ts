import { openingMessages, plainText } from '../../../aggregates/input.ts';
import type { RunRow } from '../../../projections/tables/index.ts';
import { withExistingStorage } from '../existing-storage.ts';
import { EXIT, type ExitCode } from '../exit.ts';
import { inColumns } from '../history/columns.ts';
import { costText } from '../history/cost-text.ts';
import { matchingRuns, type RunFilterOptions, runFilterOf } from '../run-filters.ts';
import { exact, print, printJson } from '../terminal.ts';
import { userText } from '../wording.ts';

const USUAL_LIMIT = 20;
const HEADINGS = ['RUN', 'CREATED', 'AGENT', 'USER', 'STATUS', 'COST', 'INPUT'];
const INPUT_LENGTH = 40;

function costOf(row: RunRow): string {
  const own = costText(row.cost_usd, row.known_cost_usd ?? 0);
  const tree = costText(row.tree_cost_usd, row.tree_known_cost_usd ?? 0);
  return tree === own ? own : `${own} (tree ${tree})`;
}

function cellsOf(row: RunRow): string[] {
  const { run_id, created_at, agent_code, status, input } = row;
  const asked = openingMessages(run_id, input).findLast((message) => message.role === 'user');
  const text = plainText(asked?.content ?? '').replace(/\s+/g, ' ');
  const gist = text.length > INPUT_LENGTH ? `${text.slice(0, INPUT_LENGTH - 1)}…` : text;
  return [run_id, created_at.replace(/\.\d+/, ''), agent_code, userText(row), status, costOf(row), gist].map(exact);
}

export default async function runs(options: RunFilterOptions & { json?: boolean }): Promise<ExitCode> {
  const filter = runFilterOf(options);
  const rows: RunRow[] = [];
  await withExistingStorage(async ({ tables }) => {
    for await (const row of matchingRuns(tables, filter, options.limit ?? USUAL_LIMIT)) rows.push(row);
  });
  if (options.json) printJson(rows);
  else print(rows.length === 0 ? 'No runs.' : inColumns([HEADINGS, ...rows.map(cellsOf)]).join('\n'));
  return EXIT.ok;
}
