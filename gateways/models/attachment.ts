import type { LanguageModelV3FilePart } from '@ai-sdk/provider';
import type { Attachment, Message } from '../../aggregates/message.ts';

/** Attachments in whose place the model gets a note. */
export type Withheld = ReadonlySet<Attachment>;

const ASSUMED_MEDIA_TYPE = { image: 'image/*', audio: 'audio/*', video: 'video/*', document: 'application/pdf' };

/** Marks the user message that only carries the files of tool results. Providers ignore it. */
export const OF_TOOLS = { refold: { ofTools: true } };

export function attachmentsOf(message: Message): Attachment[] {
  if (message.role === 'tool') return message.attachments ?? [];
  return message.role === 'user' && typeof message.content !== 'string'
    ? message.content.filter((part) => part.type !== 'text')
    : [];
}

/** An http URL stays a URL: fetching it here would let any user make this server call any address. */
export function fileOf(attachment: Attachment): LanguageModelV3FilePart {
  const { data, declaredType } = contentOf(attachment.source);
  const mediaType = essenceOf(declaredType) ?? ASSUMED_MEDIA_TYPE[attachment.type];
  // Plain text is the one text type that every provider takes.
  const isText = typeof data === 'string' && (mediaType.startsWith('text/') || mediaType === 'application/json');
  return { type: 'file', data, mediaType: isText ? 'text/plain' : mediaType };
}

export const noteFor = ({ type }: Attachment): string =>
  `[The user attached ${/^[aeiou]/.test(type) ? 'an' : 'a'} ${type} file here, which could not be shown to you.]`;

function contentOf(source: Attachment['source']): { data: string | URL; declaredType?: string } {
  const { value, mimeType } = source;
  if (source.type === 'data') return { data: value, declaredType: mimeType };
  const [prefix, header] = /^data:([^,]*),?/i.exec(value) ?? [];
  if (prefix === undefined || header === undefined) return { data: new URL(value), declaredType: mimeType };

  const payload = percentDecoded(value.slice(prefix.length));
  const bytes = Buffer.from(payload, /;base64$/i.test(header) ? 'base64' : 'latin1');
  return { data: bytes.toString('base64'), declaredType: essenceOf(header) ?? mimeType };
}

/** One character for each byte. `decodeURIComponent` throws on bytes that are not UTF-8. */
const percentDecoded = (text: string): string =>
  Buffer.from(text)
    .toString('latin1')
    .replace(/%([\da-f]{2})/gi, (_, hex: string) => String.fromCharCode(Number.parseInt(hex, 16)));

const essenceOf = (mediaType = ''): string | undefined => /^[\w.+-]+\/[\w.+*-]+/.exec(mediaType)?.[0].toLowerCase();
