import { QueryFailed, type ResultPage, readOnlyQuery } from '../../adapters/read-only-query/index.ts';
import { readSettings } from '../../settings.ts';
import { EXIT, type ExitCode, Mistake } from '../exit.ts';
import { asCsv } from '../sql/as-csv.ts';
import { asJson } from '../sql/as-json.ts';
import { asTable } from '../sql/as-table.ts';
import { catchUp } from '../sql/catch-up.ts';
import { printAll } from '../sql/print-all.ts';
import { warn } from '../terminal.ts';

async function* answer(query: string): AsyncGenerator<ResultPage> {
  const settings = readSettings(process.env);
  let whyStale = await catchUp(settings);
  for await (const page of readOnlyQuery(settings.readModelUrl, query)) {
    if (whyStale) warn(`The tables may be out of date. ${whyStale}`);
    whyStale = undefined;
    yield page;
  }
}

export default async function sql(query: string, { csv, json }: { csv?: boolean; json?: boolean }): Promise<ExitCode> {
  if (csv && json) throw new Mistake('Choose --csv or --json, not both.');
  if (!query.trim()) throw new Mistake('The query is empty. Try: refold sql "select * from daily_runs"');
  const format = json ? asJson : csv ? asCsv : asTable;
  try {
    await printAll(format(answer(query)));
  } catch (error) {
    throw error instanceof QueryFailed ? new Mistake(error.message) : error;
  }
  return EXIT.ok;
}
