import { flow } from 'refold';

/** A flow that does nothing with its input. */
export const idle = (name, on, more = {}) =>
  flow({ name, on, graph: { entry_node: 'pass', nodes: [{ key: 'pass', type: 'noop' }], edges: [] }, ...more });

/** Every run that the log holds, as it was created. */
export const runsIn = async ({ log }) =>
  (await log.readAll(null, 10_000)).map(({ event }) => event).filter(({ type }) => type === 'RunCreated');
