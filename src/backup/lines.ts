import { isUtf8 } from 'node:buffer';
import { badLine } from './format.ts';

const LINE_FEED = 0x0a;
const MAX_LINE_MIB = 256;

export type Line = { number: number; text: string; isEnded: boolean };

/** The lines that are not blank. Unlike readline, it splits only at line feeds and never mends bad UTF-8. */
export async function* linesOf(input: AsyncIterable<Buffer>): AsyncGenerator<Line[]> {
  let number = 1;
  let pieces: Buffer[] = [];
  let bytes = 0;

  function take(isEnded: boolean): Line[] {
    const line = Buffer.concat(pieces);
    // An unended line may be cut inside a character, and is then reported as cut.
    if (isEnded && !isUtf8(line)) throw badLine(number, 'is not UTF-8. Use the file as "refold export" wrote it');
    // This also drops a carriage return and a byte order mark.
    const text = line.toString().trim();
    const taken = text ? [{ number, text, isEnded }] : [];
    [number, pieces, bytes] = [number + 1, [], 0];
    return taken;
  }

  for await (const chunk of input) {
    const lines: Line[] = [];
    let start = 0;
    for (let end = chunk.indexOf(LINE_FEED); end !== -1; end = chunk.indexOf(LINE_FEED, start)) {
      pieces.push(chunk.subarray(start, end));
      lines.push(...take(true));
      start = end + 1;
    }
    pieces.push(chunk.subarray(start));
    bytes += chunk.length - start;
    yield lines;
    if (bytes > MAX_LINE_MIB * 2 ** 20) throw badLine(number, `is longer than ${MAX_LINE_MIB} MiB, which no event is`);
  }
  yield take(false);
}
