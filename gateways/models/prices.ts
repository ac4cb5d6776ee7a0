import { createRequire } from 'node:module';
import type { ModelPrice } from '@pydantic/genai-prices';
import { LRUCache } from 'lru-cache';
import { type Charge, costOf, isWhole, type Price } from '../../aggregates/cost.ts';
import type { Usage } from '../../aggregates/message.ts';
import { accountOf } from './quotas.ts';

/** Callers choose model names, so the cache needs a bound. */
const MAX_CACHED_PRICES = 256;
/** Some prices change with the time of day. */
const UP_TO_THE_MINUTE = '2030-01-01T00:00'.length;

/** The table is large, so it is loaded by the first call that needs it. It is never updated over the network. */
const table = (): typeof import('@pydantic/genai-prices') => createRequire(import.meta.url)('@pydantic/genai-prices');

/** A long prompt can put the whole call at a higher rate. */
const rateAt = (rate: ModelPrice[string], inputTokens: number): number | undefined =>
  typeof rate === 'object' ? (rate.tiers.findLast(({ start }) => inputTokens > start)?.price ?? rate.base) : rate;

/** Undefined for a model that is not billed by its tokens alone. */
function priceAt(rates: ModelPrice, inputTokens: number): Price | undefined {
  const rate = (name: string): number | undefined => rateAt(rates[`${name}_mtok`], inputTokens);
  const [input, output] = [rate('input'), rate('output')];
  if (input === undefined || output === undefined || rates.requests_kcount !== undefined) return undefined;
  return {
    input,
    output,
    cacheRead: rate('cache_read'),
    cacheWrite: rate('cache_write'),
    reasoning: rate('output_reasoning'),
  };
}

type Billable = { provider: string; model: string; usage: Usage; isUnbilled?: true };

/** Finds prices by the provider's and the model's name: the app's own first, and then the bundled table's. */
export class Prices {
  private readonly own: ReadonlyMap<string, Price>;
  private readonly listed = new LRUCache<string, ModelPrice>({ max: MAX_CACHED_PRICES });

  /** By `provider/model`, or by `provider/*` for all of its models. */
  constructor(own: Readonly<Record<string, Price>> = {}) {
    this.own = new Map(Object.entries(own).map(([name, price]) => [name.replace(/^[^/]+/, accountOf), { ...price }]));
  }

  charge({ provider, model, usage, isUnbilled }: Billable, at: string): Charge {
    if (isUnbilled) return { costNanos: 0 };
    if (!isWhole(usage)) return {};
    const account = accountOf(provider);
    const price =
      this.own.get(`${account}/${model}`) ??
      this.own.get(`${account}/*`) ??
      priceAt(this.ratesOf(provider, model, at), usage.inputTokens);
    const costNanos = price && costOf(usage, price);
    // A server can report any count.
    return Number.isSafeInteger(costNanos) ? { price, costNanos } : {};
  }

  private ratesOf(providerId: string, model: string, at: string): ModelPrice {
    const key = JSON.stringify([providerId, model, at.slice(0, UP_TO_THE_MINUTE)]);
    const rates =
      this.listed.get(key) ?? table().calcPrice({}, model, { providerId, timestamp: new Date(at) })?.model_price ?? {};
    this.listed.set(key, rates);
    return rates;
  }
}
