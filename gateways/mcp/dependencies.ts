import type { Dependencies } from '../http/dependencies.ts';

/** What the gateway needs on any transport. */
export type McpDependencies = Pick<
  Dependencies,
  'context' | 'tables' | 'log' | 'live' | 'logger' | 'closing' | 'offer'
> & {
  /** Of a process that performs only its own runs. It is called before a run is started or answered. */
  adopt?(runId: string): void;
};
