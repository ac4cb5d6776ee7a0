import { isJsonObject, type Json, type JsonObject, parseJson, sameJson } from '../json.ts';
import { type Attachment, ContentPart } from '../message.ts';

/** What a tool of an MCP server gives. `content` holds the protocol's blocks as they came. */
export type McpResult = { content: JsonObject[]; structured_content?: JsonObject };

/** A wrapper, or a person who answers for a call, may have put anything in its place. */
export const isMcpResult = (value: Json | undefined): value is McpResult =>
  isJsonObject(value) && Array.isArray(value.content) && value.content.every(isJsonObject);

function kindOf(mimeType: string): Attachment['type'] | undefined {
  if (mimeType === 'application/pdf') return 'document';
  return (['image', 'audio'] as const).find((kind) => mimeType.startsWith(`${kind}/`));
}

function partOf(block: JsonObject): ContentPart {
  const inner = isJsonObject(block.resource) ? block.resource : block;
  if (typeof inner.text === 'string') return { type: 'text', text: inner.text };
  const { data, blob, ...facts } = inner;
  const mimeType = String(inner.mimeType).toLowerCase();
  const file = ContentPart.safeParse({
    type: kindOf(mimeType),
    source: { type: 'data', value: data ?? blob, mimeType },
  });
  return file.data ?? { type: 'text', text: JSON.stringify(facts) };
}

/** Servers send the same twice: as the structured result's JSON, or as the one field of it. */
function isRepeated(structured: JsonObject, { content }: McpResult, texts: string[]): boolean {
  const values = Object.values(structured);
  const [only] = values;
  if (values.length === 1 && (texts.includes(only as string) || sameJson(only, content))) return true;
  return texts.some((text) => sameJson(parseJson(text), structured));
}

/** The result as a model is shown it. */
export function shownOf(result: McpResult): { content: string; attachments?: Attachment[] } {
  const parts = result.content.map(partOf);
  const texts = parts.map((part) => (part.type === 'text' ? part.text : `[${part.type} attached]`));
  const attachments = parts.filter((part) => part.type !== 'text');
  const structured = result.structured_content;
  if (isJsonObject(structured) && !isRepeated(structured, result, texts)) texts.unshift(JSON.stringify(structured));
  return { content: texts.join('\n') || '(no content)', ...(attachments.length > 0 && { attachments }) };
}
