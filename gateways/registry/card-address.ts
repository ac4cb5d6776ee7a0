import { invalid, ok, type Result } from '../../aggregates/refusal.ts';

const CARD_PATH = '/.well-known/agent-card.json';
const MAX_ADDRESS_LENGTH = 2048;

/** An agent is known by the URL under which its card is well known, or else by the URL of its card. */
export function addressOf(url: URL, field: string): Result<string> {
  if (url.search || url.hash) return invalid({ field, reason: 'must have no query or fragment' });
  const path = url.pathname.endsWith(CARD_PATH) ? url.pathname.slice(0, -CARD_PATH.length) : url.pathname;
  const address = url.origin + (path.endsWith('/') ? path.slice(0, -1) : path);
  return address.length <= MAX_ADDRESS_LENGTH
    ? ok(address)
    : invalid({ field, reason: `must be at most ${MAX_ADDRESS_LENGTH} characters long` });
}

export const cardUrlOf = (address: string): string =>
  new URL(address).pathname.endsWith('.json') ? address : address + CARD_PATH;
