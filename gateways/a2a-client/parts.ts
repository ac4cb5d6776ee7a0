import { type Message, type Part, Role, type Task } from '@a2a-js/sdk';
import type { Json } from '../../aggregates/json.ts';

const isText = ({ content }: Part): boolean => content?.$case === 'text';

export const wordsOf = (parts: readonly Part[] = []): string =>
  parts
    .filter(isText)
    .map(({ content }) => content?.value)
    .join('\n');

function jsonOf({ content, mediaType, filename }: Part): Json {
  if (!content) return null;
  if (content.$case === 'text' || content.$case === 'data') return content.value ?? null;
  return {
    ...(content.$case === 'url' ? { url: content.value } : { raw: Buffer.from(content.value).toString('base64') }),
    ...(mediaType && { mediaType }),
    ...(filename && { filename }),
  };
}

/** An artifact's text arrives in chunks, which join with nothing between them. */
const valuesOf = (parts: readonly Part[], between: string): Json[] =>
  parts.length > 0 && parts.every(isText) ? [parts.map(jsonOf).join(between)] : parts.map(jsonOf);

/** Text alone is one string, one value is itself, and anything more is a list. */
function bare(values: Json[]): Json {
  if (values.length <= 1) return values[0] ?? null;
  return values.every((value) => typeof value === 'string') ? values.join('\n\n') : values;
}

export const resultOfMessage = (message?: Message): Json => bare(valuesOf(message?.parts ?? [], '\n'));

/** Its artifacts, or else the agent's last word. */
export function resultOfTask({ artifacts, status, history }: Task): Json {
  const values = artifacts.flatMap(({ parts }) => valuesOf(parts, ''));
  if (values.length > 0) return bare(values);
  const last = history.at(-1);
  return resultOfMessage(status?.message ?? (last?.role === Role.ROLE_AGENT ? last : undefined));
}
