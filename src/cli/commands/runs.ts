import { openingMessages, plainText } from '../../../aggregates/input.ts';
import { RUN_STATUSES, type RunStatus } from '../../../aggregates/run/state.ts';
import type { RunRow, Tables } from '../../../projections/tables/index.ts';
import type { RunFilter } from '../../../projections/tables/listings.ts';
import { DEV_USER } from '../dev-user.ts';
import { accepted, EXIT, type ExitCode, Mistake } from '../exit.ts';
import { inColumns } from '../history/columns.ts';
import { withExistingStorage } from '../history/existing-storage.ts';
import { exact, print, printJson, warn } from '../terminal.ts';

type Options = { agent?: string; status?: string; thread?: string; limit: number; json?: boolean };

const HEADINGS = ['RUN', 'CREATED', 'AGENT', 'USER', 'STATUS', 'INPUT'];
const INPUT_LENGTH = 40;
/** With no server running, this process may be the one that fills the tables. */
const CATCH_UP_MS = 30_000;

function statusOf(text: string): RunStatus {
  const status = RUN_STATUSES.find((known) => known === text);
  if (!status) throw new Mistake(`--status must be one of ${RUN_STATUSES.join(', ')}.`);
  return status;
}

async function newestRuns(tables: Tables, filter: RunFilter, limit: number): Promise<RunRow[]> {
  if (!(await tables.caughtUp(CATCH_UP_MS))) warn('The tables are behind the log, so this list may be out of date.');
  let rows: RunRow[] = [];
  let cursor: string | undefined;
  do {
    const page = accepted(await tables.listRuns(DEV_USER, filter, { limit: limit - rows.length, cursor }));
    rows = rows.concat(page.rows);
    cursor = page.nextCursor ?? undefined;
  } while (cursor !== undefined && rows.length < limit);
  return rows;
}

function cellsOf({ run_id, created_at, agent_code, user_id, status, input }: RunRow): string[] {
  const asked = openingMessages(run_id, input).findLast((message) => message.role === 'user');
  const text = plainText(asked?.content ?? '').replace(/\s+/g, ' ');
  const gist = text.length > INPUT_LENGTH ? `${text.slice(0, INPUT_LENGTH - 1)}…` : text;
  return [run_id, created_at.replace(/\.\d+/, ''), agent_code, user_id, status, gist].map(exact);
}

export default async function runs({ agent, status, thread, limit, json }: Options): Promise<ExitCode> {
  const filter = { agentCode: agent, threadId: thread, status: status === undefined ? undefined : statusOf(status) };
  const rows = await withExistingStorage(({ tables }) => newestRuns(tables, filter, limit));
  if (json) printJson(rows);
  else print(rows.length === 0 ? 'No runs.' : inColumns([HEADINGS, ...rows.map(cellsOf)]).join('\n'));
  return EXIT.ok;
}
