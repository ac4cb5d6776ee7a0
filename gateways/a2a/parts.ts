import type { Part } from '@a2a-js/sdk';
import { ContentTypeNotSupportedError } from '@a2a-js/sdk/errors';
import type { Definition } from '../../aggregates/definition/definition.ts';
import { checksum } from '../../aggregates/digest.ts';
import type { Json } from '../../aggregates/json.ts';
import type { ContentPart } from '../../aggregates/message.ts';
import { invalid, ok, type Result } from '../../aggregates/refusal.ts';
import type { Call } from './call.ts';
import { attachmentOf, download, MAX_DOWNLOADS } from './files.ts';

const valuesOf = <Value>(parts: readonly Part[], kind: 'text' | 'data' | 'url'): Value[] =>
  parts.flatMap(({ content }) => (content?.$case === kind ? [content.value as Value] : []));

export const textIn = (parts: readonly Part[]): string => valuesOf<string>(parts, 'text').join('\n');

export const dataIn = (parts: readonly Part[]): Json[] => valuesOf(parts, 'data');

export const hasFile = (parts: readonly Part[]): boolean =>
  parts.some(({ content }) => content?.$case === 'raw' || content?.$case === 'url');

/** The same in every dialect, so that a message may be sent again over another. */
export const digestOfParts = (parts: readonly Part[]): string =>
  checksum(
    parts.map(({ content }) => [
      content?.$case,
      content?.$case === 'raw' ? content.value.toString('base64') : content?.value,
    ]),
  );

async function contentOf(call: Call, parts: readonly Part[]): Promise<Result<ContentPart[]>> {
  if (valuesOf(parts, 'url').length > MAX_DOWNLOADS) {
    return invalid({ field: 'message.parts', reason: `must hold at most ${MAX_DOWNLOADS} URLs` });
  }
  const all: ContentPart[] = [];
  let roomBytes = call.dependencies.context.limits.bodyBytes;
  for (const [index, { content, mediaType }] of parts.entries()) {
    if (content?.$case === 'text') all.push({ type: 'text', text: content.value });
    if (content?.$case === 'data') all.push({ type: 'text', text: JSON.stringify(content.value) });
    if (content?.$case === 'raw') all.push(attachmentOf({ bytes: content.value, mediaType }));
    if (content?.$case !== 'url') continue;
    const file = await download(call, content.value, `message.parts.${index}.url`, roomBytes);
    if (!file.ok) return file;
    roomBytes -= file.value.bytes.length;
    all.push(attachmentOf({ ...file.value, ...(mediaType && { mediaType }) }));
  }
  return ok(all);
}

/** Text, or one data part, is the run's input as it is. Any mixture is one user message. */
export async function inputOf(call: Call, { inputSchema }: Definition, parts: readonly Part[]): Promise<Result<Json>> {
  const [data, ...moreData] = dataIn(parts);
  if (hasFile(parts)) {
    if (inputSchema) throw new ContentTypeNotSupportedError('This flow takes no files. Send its input as a data part.');
  } else if (data === undefined) {
    const text = textIn(parts);
    return text.trim() === '' ? invalid({ field: 'message.parts', reason: 'hold no text' }) : ok(text);
  } else if (moreData.length === 0 && (parts.length === 1 || inputSchema)) {
    return ok(data);
  }
  const content = await contentOf(call, parts);
  return content.ok ? ok({ messages: [{ role: 'user', content: content.value }] } as Json) : content;
}
