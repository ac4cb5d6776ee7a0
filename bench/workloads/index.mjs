import { thread, threadWindow } from './thread.mjs';

/** Each has `measure(job)`, the `columns` to show, its `targets`, and the arguments that run its `peers`, if any. */
export const WORKLOADS = { thread, 'thread-window': threadWindow };
