/** What a mounted router may offer beside its default routes. `rest` is all the other REST routes. */
export const GATEWAYS = ['rest', 'a2a', 'mcp', 'console', 'metrics'] as const;

export type Gateway = (typeof GATEWAYS)[number];
