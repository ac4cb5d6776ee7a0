import { LRUCache } from 'lru-cache';
import type { Run } from '../../../aggregates/run/state.ts';
import type { ResolvedModel } from '../../../gateways/models/providers.ts';
import { aboutRun } from '../../../projections/log-fields.ts';
import type { Logger } from '../../../projections/ports.ts';

type Named = Pick<ResolvedModel, 'provider' | 'model'>;

/** A caller may name any model. */
const MAX_MODELS = 256;

const keyOf = ({ provider, model }: Named): string => `${provider}/${model}`;

/** Which models failed their last call. A spell of failures is logged once, since a fallback hides it from all else. */
export class ModelHealth {
  private readonly failing = new LRUCache<string, true>({ max: MAX_MODELS });

  constructor(private readonly logger: Logger) {}

  isFailing(named: Named): boolean {
    return this.failing.has(keyOf(named));
  }

  /** The provider's words may quote the request, so they stay in the run. */
  failed({ provider, model }: Named, run: Run): void {
    if (!this.isFailing({ provider, model })) {
      this.logger.warn(
        { provider, model, ...aboutRun(run) },
        'Calls of a model have begun to fail. "refold show" on this run says why.',
      );
    }
    this.failing.set(keyOf({ provider, model }), true);
  }

  answered({ provider, model }: Named): void {
    if (this.failing.delete(keyOf({ provider, model })))
      this.logger.info({ provider, model }, 'The model answers again.');
  }
}
