import type { ExchangeKind } from './events.ts';
import type { Delegation } from './state.ts';

type DelegationDue = {
  /** The parent has not heard of its questions, or of its end. */
  inform: boolean;
  /** `claimedBy` has begun one, and no other begins unless that worker has died. */
  exchange?: { kind: ExchangeKind; at: string; claimedBy: string | null };
  expiresAt?: string;
  /** The version of its marker, while the events before that, and a local child, are still to be erased. */
  purgeBefore?: number;
};

export function nextExchange({ status, settlement, owesCancel, unsentAnswers }: Delegation): ExchangeKind | undefined {
  if (settlement) return owesCancel ? 'cancel' : undefined;
  if (status === 'pending') return 'send';
  return unsentAnswers.length > 0 ? 'answer' : 'poll';
}

export function due(delegation: Delegation): DelegationDue | undefined {
  if (delegation.status === 'new') return undefined;
  const { exchange, nextAt, settlement, request, marker } = delegation;
  const kind = nextExchange(delegation);
  const inform = delegation.informed < delegation.revision;
  // A request to a local agent that is still on its way would leave a child that nothing erases.
  const awaitsChild = delegation.owesCancel && !request.route.endpoint;
  const purgeBefore = marker && !marker.purged && !awaitsChild ? marker.version : undefined;
  if (!kind && !inform && purgeBefore === undefined) return undefined;
  return {
    inform,
    exchange: kind && { kind, at: nextAt, claimedBy: exchange?.workerId ?? null },
    expiresAt: settlement ? undefined : request.expiresAt,
    purgeBefore,
  };
}
