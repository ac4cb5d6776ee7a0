import { hasEnded, type Run } from '../../aggregates/run/state.ts';
import { pushDueAt } from '../../aggregates/webhook/due.ts';
import type { Registration } from '../../aggregates/webhook/events.ts';
import { ENDED, newsOf, WORKING } from '../../aggregates/webhook/news.ts';
import { webhookOf } from '../../aggregates/webhook/state.ts';
import { awaitRun, isErased } from '../../commands/find.ts';
import { changeWebhooks, purgeWebhooks } from '../../commands/webhooks.ts';
import { type Delivery, deliverPush } from '../../gateways/a2a/push/deliver.ts';
import { aboutRun } from '../../projections/log-fields.ts';
import type { Lease } from './lease.ts';
import { OneAtATime } from './one-at-a-time.ts';
import type { Surroundings } from './surroundings.ts';

type Host = { surroundings: Surroundings; lease: Lease; stopped: AbortSignal; mayTakeFrom(workerId: string): boolean };

const CLAIM_ID_LENGTH = 16;
/** Runs beyond this wait in the index instead of in memory. */
const MAX_BACKLOG = 10_000;

/** Tells each webhook how its task stands. A first attempt follows the change at once, and the index brings the retries. */
export class Pusher {
  private readonly work: OneAtATime;
  /** Attempts that are under way to other servers. */
  private busy = 0;
  /** Runs whose webhooks want a slot, oldest first. */
  private readonly backlog = new Set<string>();

  constructor(private readonly host: Host) {
    this.work = new OneAtATime(host.surroundings, host.stopped);
  }

  start(): void {
    this.host.surroundings.context.webhooks.observe({
      // Other commits are this worker's own attempts.
      committed: ({ registered }, runId) => {
        if (registered.some(({ push }) => push.attempts === 0)) void this.lookAt(runId);
      },
    });
  }

  /** Only for a run that A2A began, so that others cost no read. The index sees to the rest. */
  consider(run: Run): void {
    if (run.origin.messageId !== undefined && (newsOf(run) ?? WORKING) !== WORKING) void this.lookAt(run.id);
  }

  /** Resolves once the attempts that are due have been set going. */
  lookAt(runId: string): Promise<void> {
    const { context } = this.host.surroundings;
    return this.work.do(
      `webhooks ${runId}`,
      async () => {
        const webhooks = await context.webhooks.load(runId);
        if (webhooks.version === 0) return;
        const run = await context.runs.load(runId);
        if (run.erasedAt !== undefined) return void (await changeWebhooks(context, run, { type: 'EraseWebhooks' }));
        await purgeWebhooks(context, run, webhooks);
        for (const { id } of webhooks.registered.filter((webhook) => this.newsFor(webhook, run) !== undefined)) {
          void this.work.do(`push ${JSON.stringify([runId, id])}`, () => this.serve(runId, id), aboutRun(run));
        }
      },
      { runId },
    );
  }

  finish(): Promise<void> {
    return this.work.finish();
  }

  /** What this worker may push now, if anything. */
  private newsFor({ push }: Registration, run: Run): string | undefined {
    const [news, now] = [newsOf(run), this.host.surroundings.context.clock.now()];
    const dueAt = pushDueAt(push, news, now);
    const isFree = !push.claim || this.host.mayTakeFrom(push.claim.workerId);
    return dueAt !== undefined && dueAt <= now && isFree && this.host.lease.holds() ? news : undefined;
  }

  private async serve(runId: string, webhookId: string): Promise<void> {
    const { context } = this.host.surroundings;
    const [webhooks, run] = await Promise.all([context.webhooks.load(runId), context.runs.load(runId)]);
    const webhook = webhookOf(webhooks, webhookId);
    const news = webhook && run.erasedAt === undefined ? this.newsFor(webhook, run) : undefined;
    if (!webhook || news === undefined) return;
    // Slow servers must not keep a local parent waiting.
    if (webhook.channel === 'local') return this.attempt(run, webhook, news);
    if (this.busy >= context.limits.runsPerWorker) {
      if (this.backlog.size < MAX_BACKLOG) this.backlog.add(runId);
      return;
    }
    this.busy += 1;
    try {
      await this.attempt(run, webhook, news);
    } finally {
      this.busy -= 1;
      const [next] = this.backlog;
      if (next !== undefined && this.backlog.delete(next)) void this.lookAt(next);
    }
  }

  private async attempt(run: Run, webhook: Registration, news: string): Promise<void> {
    const { context, logger } = this.host.surroundings;
    const { id: webhookId, channel, push } = webhook;
    const claim = { webhookId, claimId: context.ids.hex(CLAIM_ID_LENGTH) };
    const start = { ...claim, news, runVersion: run.version, workerId: this.host.lease.workerId, from: push.claim?.id };
    const takeClaim = async (): Promise<Registration | undefined> => {
      const started = await changeWebhooks(context, run, { type: 'StartPush', ...start });
      const claimed = started.ok ? webhookOf(started.value, webhookId) : undefined;
      return claimed?.push.claim?.id === claim.claimId ? claimed : undefined;
    };
    // A local parent takes the end twice or out of turn unharmed, so it need not wait for the claim's commit.
    const claimsAfter = channel === 'local' && news === ENDED;
    const target = claimsAfter ? webhook : await takeClaim();
    if (!target) return;

    const { status, why } = await this.deliver(run, target, news);
    const maxAttempts = context.limits.pushAttempts;
    await Promise.all([
      claimsAfter && takeClaim(),
      changeWebhooks(context, run, { type: 'EndPush', ...claim, status, maxAttempts }),
    ]);
    const attempts = push.news === news ? push.attempts + 1 : 1;
    const isLast = status === 'abandoned' || attempts >= maxAttempts;
    if (why === undefined || !(isLast || attempts === 1)) return;
    const message = isLast ? 'A push was given up.' : 'A push failed. Trying again.';
    logger.warn({ ...aboutRun(run), webhookId, attempts, why }, message);
  }

  private async deliver(seen: Run, webhook: Registration, news: string): Promise<Delivery> {
    const { surroundings, stopped: signal, lease } = this.host;
    const { context } = surroundings;
    const patience = { signal, timeoutMs: context.limits.pushTimeoutMs };
    const run = news === ENDED && !hasEnded(seen) ? await awaitRun(context, seen.id, hasEnded, patience) : seen;
    if (await isErased(context, run)) return { status: 'abandoned' };
    if ((news === ENDED && !hasEnded(run)) || !lease.holds()) return { status: 'failed' };
    return deliverPush(surroundings, run, webhook, patience);
  }
}
