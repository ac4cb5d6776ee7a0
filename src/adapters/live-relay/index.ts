import type { Keys } from '../../../gateways/identity/keys.ts';
import type { LiveBus } from '../../../projections/ports.ts';
import { kindOf } from '../../database-urls.ts';
import { processLiveBus } from '../live-bus.ts';
import type { SharedRedis } from '../redis/connection.ts';
import type { OpenChannels } from './channels.ts';
import { LiveRelay } from './relay.ts';

const PURPOSE = 'live output, format 1';

/** Any role that may connect to a PostgreSQL database may listen and notify in it, also one that may read no text. */
export const sealed =
  (open: OpenChannels, keys: Keys): OpenChannels =>
  (hearing) => {
    const channels = open({
      ...hearing,
      onMessage(text) {
        const opened = keys.open(text, PURPOSE);
        if (opened.ok) hearing.onMessage(opened.value);
      },
    });
    return {
      close: () => channels.close(),
      async send(channel, text) {
        const message = keys.seal(text, PURPOSE);
        if (message.ok) await channels.send(channel, message.value);
      },
    };
  };

/** Over Redis if there is one, else over a PostgreSQL event store, else within the process. */
export async function openLiveBus(
  eventStoreUrl: string,
  redis: SharedRedis | undefined,
  keys: Keys,
): Promise<LiveBus & { close?(): Promise<void> }> {
  const hasKey = (): boolean => keys.seal('', PURPOSE).ok;
  if (redis) return new LiveRelay(hasKey() ? sealed(redis.channels, keys) : redis.channels);
  if (kindOf(eventStoreUrl) !== 'postgres' || !hasKey()) return processLiveBus();
  const { postgresChannels } = await import('./postgres-channels.ts');
  return new LiveRelay(sealed((hearing) => postgresChannels(eventStoreUrl, hearing), keys));
}
