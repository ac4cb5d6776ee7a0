import { SetupError } from '../setup-error.ts';
import { badLine, checkedEvent, checkHeader, closingCount } from './format.ts';
import { type Line, linesOf } from './lines.ts';
import { isMarker } from './markers.ts';
import type { Staging } from './staging.ts';

const TRY_AGAIN = 'the file is truncated. Run the import again with a complete copy';

function parse({ number, text, isEnded }: Line): unknown {
  try {
    return JSON.parse(text);
  } catch {
    throw badLine(number, isEnded ? 'is not valid JSON' : `breaks off: ${TRY_AGAIN}`);
  }
}

function stageEvent(staging: Staging, line: Line, json: unknown): void {
  const exported = checkedEvent(line.number, json);
  const { stream, version, event } = exported;
  const last = staging.lastVersion(stream);
  // A stream that was erased begins above 1, and one that was erased during the export skips ahead.
  if (version <= last || (last > 0 && version > last + 1 && !isMarker(event))) {
    const found = `has version ${version} of ${stream} where version ${last + 1} is due`;
    throw badLine(line.number, `${found}: lines are missing, repeated or out of order`);
  }
  staging.add(line.number, exported, last, line.text);
}

/** Reads and checks a whole export, and gives its count of events. Throws a SetupError that names the first bad line. */
export async function stageExport(
  input: AsyncIterable<Buffer>,
  staging: Staging,
  onProgress: (events: number) => void,
): Promise<number> {
  let previous: Line | undefined;
  let isClosed = false;
  let count = 0;
  for await (const lines of linesOf(input)) {
    for (const line of lines) {
      if (isClosed) throw badLine(line.number, 'follows the closing line. Import one export at a time');
      const json = parse(line);
      const promised = closingCount(json);
      if (!previous) checkHeader(line.number, json);
      else if (promised === undefined) {
        stageEvent(staging, line, json);
        count += 1;
      } else if (promised === count) isClosed = true;
      else
        throw badLine(line.number, `counts ${promised} events, and ${count} came before it: lines were lost or added`);
      previous = line;
    }
    onProgress(count);
  }
  if (!previous) throw new SetupError('The input is empty. Give a file that "refold export" wrote.');
  if (!isClosed) throw badLine(previous.number, `is the last, and no closing line follows: ${TRY_AGAIN}`);
  return count;
}
