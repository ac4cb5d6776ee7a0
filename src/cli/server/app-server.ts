import { once } from 'node:events';
import { createServer, type RequestListener } from 'node:http';
import { type AddressInfo, isIPv6 } from 'node:net';
import { checkUrl } from '../../../gateways/outbound/url.ts';
import { createServerApp } from '../../../gateways/router.ts';
import type { App } from '../../authoring/agent.ts';
import { AppCatalog } from '../../authoring/catalog.ts';
import { type Engine, type EngineOptions, startEngine } from '../../engine.ts';
import type { Settings } from '../../settings.ts';
import { Mistake } from '../exit.ts';

const EVERY_INTERFACE = ['0.0.0.0', '::'];

/** A listening socket, and the engine behind it, which can be replaced. */
export class AppServer {
  private engine: Engine | undefined;
  private handle: RequestListener | undefined;
  /** Requests that arrive between two engines wait for the next. */
  private readonly held: Parameters<RequestListener>[] = [];
  private readonly server = createServer((req, res) =>
    this.handle ? this.handle(req, res) : this.held.push([req, res]),
  );

  constructor(
    private readonly settings: Settings,
    private readonly options: EngineOptions = {},
  ) {}

  /** Comes before any engine, so that a server that cannot listen takes up no run. */
  async listen(): Promise<void> {
    const { host, port } = this.settings;
    try {
      await once(this.server.listen(port, host), 'listening');
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      throw new Mistake(
        code === 'EADDRINUSE'
          ? `Port ${port} is in use. Stop what uses it, or set SERVER_PORT to another.`
          : `Cannot listen: ${message}. Check SERVER_HOST and SERVER_PORT.`,
      );
    }
  }

  get address(): { url: string; onEveryInterface: boolean } {
    const { address, port } = this.server.address() as AddressInfo;
    const onEveryInterface = EVERY_INTERFACE.includes(address);
    const host = onEveryInterface ? '127.0.0.1' : isIPv6(address) ? `[${address}]` : address;
    return { url: `http://${host}:${port}`, onEveryInterface };
  }

  /** Throws for a mistake in the app, and leaves the engine as it is. */
  checked(app: App): App {
    new AppCatalog(app, this.settings.providers, this.settings.limits);
    return app;
  }

  /** The engine before lets its running steps finish and gives its runs back, and the new one takes them up. */
  async serve(app: App): Promise<AppCatalog> {
    this.handle = undefined;
    await this.engine?.stop();
    // A reload is no new start, and promotes nobody.
    const rbac = this.engine ? { enabled: this.settings.rbac.enabled } : this.settings.rbac;
    const { url } = this.address;
    const { callbackBaseUrl = checkUrl(url).ok ? url : undefined } = this.settings;
    this.engine = await startEngine(app, { ...this.settings, rbac, callbackBaseUrl }, this.options);
    this.handle = createServerApp((await this.engine.http.routers()).outward, this.settings.trustedProxies);
    for (const request of this.held.splice(0)) this.handle(...request);
    return this.engine.catalog;
  }

  async stop(): Promise<void> {
    this.server.close();
    await this.engine?.stop();
    this.server.closeAllConnections();
  }
}
