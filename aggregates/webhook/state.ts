import type { Marker } from '../marker.ts';
import { type DomainEvent, unknownEvent } from '../stored-event.ts';
import type { Push, Registration, WebhookEvent } from './events.ts';
import { WORKING } from './news.ts';

/** The webhooks of one run. They have a stream of their own, so that their credentials can be erased without it. */
export type Webhooks = Readonly<{ version: number; registered: readonly Registration[]; marker?: Marker }>;

export const initial: Webhooks = { version: 0, registered: [] };

export const isMarker = ({ type }: DomainEvent): boolean => type === ('WebhooksPruned' satisfies WebhookEvent['type']);

export const webhookOf = ({ registered }: Webhooks, id: string): Registration | undefined =>
  registered.find((webhook) => webhook.id === id);

const withPush = (state: Webhooks, id: string, change: (push: Push) => Push): Webhooks => ({
  ...state,
  registered: state.registered.map((known) => (known.id === id ? { ...known, push: change(known.push) } : known)),
});

export function evolve(before: Webhooks, event: WebhookEvent): Webhooks {
  const state = { ...before, version: before.version + 1 };
  switch (event.type) {
    case 'WebhookSet': {
      const earlier = webhookOf(state, event.webhook.id);
      // It has been told nothing, and waits for an attempt at the one that it replaces.
      const push = { news: WORKING, runVersion: 0, attempts: 0, claim: earlier?.push.claim };
      const others = state.registered.filter((known) => known !== earlier);
      return { ...state, registered: [...others, { ...event.webhook, sealed: event.content, push }] };
    }
    case 'PushStarted': {
      const { webhookId, news, runVersion, claimId: id, workerId } = event;
      return withPush(state, webhookId, (push) => ({
        news,
        runVersion,
        attempts: push.news === news ? push.attempts + 1 : 1,
        claim: { id, workerId },
      }));
    }
    case 'PushEnded': {
      const { webhookId, status, retryAt } = event;
      return withPush(state, webhookId, ({ claim: _over, ...push }) =>
        push.attempts === 0 ? push : { ...push, status, retryAt },
      );
    }
    case 'WebhooksPruned':
      return {
        version: event.version,
        registered: event.content.kept,
        marker: { version: event.version, purged: false },
      };
    case 'WebhooksPurged':
      return { ...state, marker: state.marker && { ...state.marker, purged: true } };
    default:
      return unknownEvent(event);
  }
}
