import { invalid, ok, type Result } from '../refusal.ts';
import { pushDueAt } from './due.ts';
import type { PushStatus, Registration, Sealed, Webhook, WebhookEvent } from './events.ts';
import { ENDED } from './news.ts';
import { evolve, type Webhooks, webhookOf } from './state.ts';

export type WebhookCommand =
  | { type: 'SetWebhook'; webhook: Webhook; sealed: Sealed; maxWebhooks: number }
  | { type: 'RemoveWebhook'; webhookId: string }
  /** `from` is the claim that the worker has judged to be over, if there is one. */
  | {
      type: 'StartPush';
      webhookId: string;
      news: string;
      runVersion: number;
      claimId: string;
      workerId: string;
      from?: string;
    }
  | { type: 'EndPush'; webhookId: string; claimId: string; status: PushStatus; maxAttempts: number }
  | { type: 'EraseWebhooks' }
  | { type: 'RecordPurge'; markerVersion: number };

type CommandOf<Type> = Extract<WebhookCommand, { type: Type }>;
type Decision = Result<WebhookEvent[]>;

const FIRST_RETRY_MS = 1000;
const MAX_RETRY_MS = 15 * 60_000;

/** The event, and a marker after which only what `keep` gives is left. */
function pruning(before: Webhooks, at: string, keep: (all: Registration[]) => Registration[], event?: WebhookEvent) {
  const { version, registered } = event ? evolve(before, event) : before;
  const content = { kept: keep([...registered]) };
  return ok<WebhookEvent[]>([...(event ? [event] : []), { type: 'WebhooksPruned', at, version: version + 1, content }]);
}

function setWebhook(state: Webhooks, { webhook, sealed, maxWebhooks }: CommandOf<'SetWebhook'>, at: string): Decision {
  const event: WebhookEvent = { type: 'WebhookSet', at, webhook, content: sealed };
  const earlier = webhookOf(state, webhook.id);
  if (earlier) return earlier.sealed.address === sealed.address ? ok([]) : pruning(state, at, (all) => all, event);
  if (state.registered.length < maxWebhooks) return ok([event]);
  const reason = `A task can have ${maxWebhooks} push notification configs (LIMIT_PUSH_CONFIGS). Delete one first.`;
  return invalid({ field: '', reason });
}

function startPush(state: Webhooks, { type: _type, from, ...start }: CommandOf<'StartPush'>, at: string): Decision {
  const push = webhookOf(state, start.webhookId)?.push;
  // A worker with an older view of the run must not follow newer news with older.
  if (!push || push.claim?.id !== from || start.runVersion < push.runVersion) return ok([]);
  const dueAt = pushDueAt(push, start.news, at);
  return ok(dueAt !== undefined && dueAt <= at ? [{ type: 'PushStarted', at, ...start }] : []);
}

function endPush(state: Webhooks, command: CommandOf<'EndPush'>, at: string): Decision {
  const { webhookId, claimId, maxAttempts } = command;
  const webhook = webhookOf(state, webhookId);
  if (webhook?.push.claim?.id !== claimId) return ok([]);
  const { news, attempts } = webhook.push;
  if (command.status === 'failed' && attempts < maxAttempts) {
    const delayMs = Math.min(FIRST_RETRY_MS * 2 ** (attempts - 1), MAX_RETRY_MS);
    const retryAt = new Date(Date.parse(at) + delayMs).toISOString();
    return ok([{ type: 'PushEnded', at, webhookId, status: 'failed', retryAt }]);
  }
  const status = command.status === 'failed' ? 'abandoned' : command.status;
  const event: WebhookEvent = { type: 'PushEnded', at, webhookId, status };
  // A local agent's token derives from the secret that sealed it, so erasing it would hide nothing.
  const isSpent = news === ENDED && webhook.sealed.credentials !== undefined && webhook.channel !== 'local';
  const spend = (known: Registration): Registration =>
    known.id === webhookId ? { ...known, sealed: { address: known.sealed.address } } : known;
  return isSpent ? pruning(state, at, (all) => all.map(spend), event) : ok([event]);
}

export function decide(state: Webhooks, command: WebhookCommand, at: string): Decision {
  switch (command.type) {
    case 'SetWebhook':
      return setWebhook(state, command, at);
    case 'RemoveWebhook':
      return webhookOf(state, command.webhookId)
        ? pruning(state, at, (all) => all.filter(({ id }) => id !== command.webhookId))
        : ok([]);
    case 'StartPush':
      return startPush(state, command, at);
    case 'EndPush':
      return endPush(state, command, at);
    case 'EraseWebhooks':
      return state.registered.length > 0 ? pruning(state, at, () => []) : ok([]);
    case 'RecordPurge': {
      const isOwed = state.marker?.version === command.markerVersion && !state.marker.purged;
      return ok(isOwed ? [{ type: 'WebhooksPurged', at }] : []);
    }
  }
}
