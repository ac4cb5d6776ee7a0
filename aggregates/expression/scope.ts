import type { Json } from '../json.ts';

/** Each of these is one value. */
export const VALUES = ['input', 'message', 'incoming', 'item', 'index', 'iteration'] as const;

/** Each of these has a value for some nodes, and is always followed by a node's key: `steps.draft`. */
export const BY_NODE = ['steps', 'errors', 'previous'] as const;

/** Something that a condition or a template reads. */
export type Reference = { name: (typeof VALUES)[number] } | { name: (typeof BY_NODE)[number]; node: string };

/** It is asked only for what is referred to, so the cost of an expression does not grow with its graph. */
export type Scope = (reference: Reference) => Json | undefined;

export type Evaluated<Value> = { value: Value; problem?: undefined } | { problem: string };
