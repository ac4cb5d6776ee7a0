import type { Dispatcher } from 'undici';
import { OutboundFailure } from './failure.ts';

type Answer = Dispatcher.ResponseData;

const WITHOUT_BODY = [204, 205, 304];

/** Closes the connection, unless the body has all arrived. */
export const discard = ({ body }: Answer): void => void body.on('error', () => {}).destroy();

async function* chunksOf({ body }: Answer, url: URL, maxBytes: number): AsyncGenerator<Uint8Array> {
  let bytes = 0;
  for await (const chunk of body as AsyncIterable<Uint8Array>) {
    bytes += chunk.length;
    if (bytes > maxBytes) throw new OutboundFailure('too_large', `${url.origin} sent more than ${maxBytes} bytes.`);
    yield chunk;
  }
}

function streamOf(answer: Answer, chunks: AsyncGenerator<Uint8Array>): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(stream) {
      const { done, value } = await chunks.next();
      if (done) stream.close();
      else stream.enqueue(value);
    },
    cancel: () => discard(answer),
  });
}

async function whole(chunks: AsyncGenerator<Uint8Array>): Promise<Buffer<ArrayBuffer>> {
  const all: Uint8Array[] = [];
  for await (const chunk of chunks) all.push(chunk);
  return Buffer.concat(all);
}

export async function responseOf(answer: Answer, url: URL, maxBytes: number, streamed: boolean): Promise<Response> {
  const status = answer.statusCode;
  const hasBody = !WITHOUT_BODY.includes(status);
  const chunks = chunksOf(answer, url, maxBytes);
  const body = streamed && hasBody ? streamOf(answer, chunks) : await whole(chunks);
  const headers = Object.entries(answer.headers).map(([name, value]): [string, string] => [
    name,
    [value].flat().join(', '),
  ]);
  const response = new Response(hasBody ? body : null, { status, headers });
  return Object.defineProperty(response, 'url', { value: url.href });
}
