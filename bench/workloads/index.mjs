import { appends } from './appends.mjs';
import { lists } from './lists.mjs';
import { rebuild } from './rebuild.mjs';
import { thread, threadWindow } from './thread.mjs';

/**
 * Each has `measure(job)`, the `columns` to show and its `targets`. It may have the arguments that run its `peers`, the
 * event `stores` to run on (SQLite if not), and the server that its `tables` need.
 */
export const WORKLOADS = { thread, 'thread-window': threadWindow, appends, rebuild, lists };
