import type { RequestHandler } from 'express';
import type { Routers, Serving } from './routers.ts';

/** The gateways are a third of a start, and a program that serves no HTTP never loads them. */
export class HttpOnDemand {
  private loading: Promise<Routers> | undefined;
  private loaded: Routers | undefined;

  constructor(private readonly serving: Serving) {}

  routers(): Promise<Routers> {
    this.loading ??= import('./routers.ts').then(({ createRouters }) => {
      this.loaded = createRouters(this.serving);
      return this.loaded;
    });
    return this.loading;
  }

  /** Whoever asks for it is about to serve, so the loading begins. A request that comes sooner waits for it. */
  get router(): RequestHandler {
    void this.routers().catch(() => {});
    return this.handle;
  }

  async close(): Promise<void> {
    await Promise.allSettled([this.loading]);
  }

  private readonly handle: RequestHandler = (req, res, next) => {
    if (this.loaded) this.loaded.outward(req, res, next);
    else this.routers().then(({ outward }) => outward(req, res, next), next);
  };
}
