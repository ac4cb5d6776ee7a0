import { digest } from '../../aggregates/digest.ts';

/** Stands for an id that a client may have chosen, where its words must not be shown. */
export const referenceTo = (kind: 'run' | 'thread', id: string): string => digest([kind, id]);
