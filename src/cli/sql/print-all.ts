/** Writes to standard output as fast as it is read. Says whether all of it was taken: main.ts deals with why not. */
export async function printAll(texts: AsyncIterable<string>): Promise<boolean> {
  for await (const text of texts) {
    if (await new Promise((written) => process.stdout.write(text, written))) return false;
  }
  return true;
}
