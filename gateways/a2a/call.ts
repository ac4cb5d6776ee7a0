import type { Response } from 'express';
import type { TaskCaller } from '../../commands/tasks/caller.ts';
import type { Dependencies } from '../http/dependencies.ts';

/** One authenticated request to one agent. */
export type Call = {
  dependencies: Dependencies;
  agentCode: string;
  caller: TaskCaller;
  /** `1.0` or `0.3`. */
  version: string;
  res: Response;
  /** Aborts when the client has gone, or the server is closing. */
  signal: AbortSignal;
};
