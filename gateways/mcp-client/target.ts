import type { OutboundFetch } from '../outbound/outbound.ts';

export type HttpTarget = { type: 'http' | 'sse'; url: string; headers: Record<string, string>; fetch: OutboundFetch };

export type CommandTarget = {
  type: 'stdio';
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string;
};

/** Where a server is. `hide` takes its secrets out of whatever it says. */
export type Target = (HttpTarget | CommandTarget) & { name: string; hide(text: string): string };
