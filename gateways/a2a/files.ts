import { ContentTypeNotSupportedError } from '@a2a-js/sdk/errors';
import { administersAll } from '../../aggregates/agent/access.ts';
import type { ContentPart } from '../../aggregates/message.ts';
import { invalid, ok, type Result } from '../../aggregates/refusal.ts';
import { OutboundFailure } from '../outbound/failure.ts';
import type { Call } from './call.ts';
import { FILE_TYPES } from './card.ts';

export type File = { bytes: Buffer; mediaType: string };

export const MAX_DOWNLOADS = 16;

export const essenceOf = (mediaType: string): string => mediaType.split(';', 1)[0]?.trim().toLowerCase() ?? '';

export function attachmentOf({ bytes, mediaType }: File): ContentPart {
  const mimeType = essenceOf(mediaType).slice(0, 255);
  const [family] = mimeType.split('/');
  if (!FILE_TYPES.includes(mimeType) && !FILE_TYPES.includes(`${family}/*`)) {
    const what = mimeType === '' ? 'A file needs a media type' : `A file of type ${mimeType} cannot be read`;
    throw new ContentTypeNotSupportedError(`${what}. Send one of ${FILE_TYPES.join(', ')}.`);
  }
  const type = family === 'image' || family === 'audio' || family === 'video' ? family : 'document';
  return { type, source: { type: 'data', value: bytes.toString('base64'), mimeType } };
}

/** The bytes are kept with the run, which may outlive the link by days. */
export async function download(call: Call, url: string, field: string, maxBytes: number): Promise<Result<File>> {
  const { dependencies, caller, signal } = call;
  const channel = dependencies.outbound[administersAll(caller.principal) ? 'trusted' : 'guarded'];
  const checked = channel.check(url, field);
  if (!checked.ok) return checked;
  const failed = (why: string): Result<never> => invalid({ field, reason: `cannot be downloaded. ${why}` });
  try {
    // One caller's dead links must not open the breaker of a host that others use.
    const response = await channel.fetch(checked.value, { maxBytes, signal, breaker: false });
    if (!response.ok) return failed(`The answer was ${response.status}.`);
    const mediaType = response.headers.get('content-type') ?? '';
    return ok({ bytes: Buffer.from(await response.arrayBuffer()), mediaType });
  } catch (error) {
    if (error instanceof OutboundFailure) return failed(error.message);
    if (signal.aborted) return failed('The request ended first.');
    throw error;
  }
}
