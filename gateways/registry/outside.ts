import { ok } from '../../aggregates/refusal.ts';
import type { Outside, Place } from '../../commands/agents/outside.ts';
import { OutboundFailure } from '../outbound/failure.ts';
import type { Channel } from '../outbound/outbound.ts';
import type { Trust } from '../trust.ts';
import { cardOf, unhealthy } from './card.ts';
import { addressOf, cardUrlOf } from './card-address.ts';

const MAX_CARD_BYTES = 1024 * 1024;

export function outsideOf({ outbound, keys }: Pick<Trust, 'outbound' | 'keys'>): Outside {
  const channelTo = ({ vetted }: Place): Channel => (vetted ? outbound.trusted : outbound.guarded);
  return {
    checkAddress(place, field) {
      const url = channelTo(place).check(place.address, field);
      return url.ok ? addressOf(url.value, field) : url;
    },
    hasCredential({ authType, credentialRef }) {
      if (credentialRef === undefined) return ok(undefined);
      return authType === 'goai_hmac_sha256' ? keys.signingCredential(credentialRef) : keys.credential(credentialRef);
    },
    async readCard(place, signal) {
      const { origin } = new URL(place.address);
      const headers = { accept: 'application/json', 'a2a-version': '1.0' };
      try {
        // A check is there to find out how things stand now, which an open breaker would hide.
        const init = { headers, signal, maxBytes: MAX_CARD_BYTES, breaker: false } as const;
        const response = await channelTo(place).fetch(cardUrlOf(place.address), init);
        if (!response.ok) return unhealthy(`${origin} answered ${response.status} when asked for the card.`);
        return cardOf(await response.text(), origin);
      } catch (error) {
        if (error instanceof OutboundFailure) return unhealthy(error.message);
        throw error;
      }
    },
  };
}
