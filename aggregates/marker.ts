/** Where an erased stream now begins, and whether the events before that have been deleted. */
export type Marker = Readonly<{ version: number; purged: boolean }>;
