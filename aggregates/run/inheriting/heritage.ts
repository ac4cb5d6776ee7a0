import { Set as PersistentSet } from 'immutable';
import type { Failure } from '../../failure.ts';
import type { Json, JsonObject } from '../../json.ts';
import type { AssistantPart } from '../../message.ts';
import type { Principal } from '../../principal.ts';
import type { UnknownCalls } from '../../thread/events.ts';

// A retry or a fork is a new run that is created with what it takes over from its source, so it never reads that again.

/** How a step of the source ended. `input` is a call as it ran, where that is not what was proposed. */
export type Ending = {
  status: 'success' | 'failed' | 'cancelled' | 'refused' | 'unknown' | 'skipped' | 'deferred';
  input?: Json;
  output?: Json;
  parts?: AssistantPart[];
  error?: Failure;
  stateChanges?: JsonObject;
};

/** How a step is recognised in another run. */
export type Likeness = {
  path: string;
  name: string;
  /** Its path with the digest of each map's item in the place of that item's index, since items may move. */
  spot: string;
  /** Of those, only the items and the rounds of loops. */
  within: string;
  /** And of those, the innermost item. */
  item?: string;
  /** A digest of what it was given. */
  asked: string;
  /** Of a function: a digest of all else that it could read. An heirloom without one fits whatever that is. */
  seen?: string;
};

/**
 * One step of the source. `keep`: its like ends as it did. `redo`: its like runs, under its key. `spare`: its like passes
 * the guards, and is then answered with it in place of a side effect.
 */
export type Heirloom = Likeness & {
  /** It has, or may have, changed something outside, with this input. */
  acted?: { input: Json };
} & ({ use: 'keep' | 'spare'; ending: Ending } | ({ use: 'redo' } & Redo));

export type Redo = {
  idempotencyKey?: string;
  /** What a person edited the call to. */
  edit?: Json;
  /** It failed, and an equal call elsewhere in the source then succeeded. */
  wasMadeUpFor?: true;
};

export type Bequest = {
  steps: Heirloom[];
  unknownCalls?: UnknownCalls;
  /** Of a fork, which belongs to whoever made it: the person whom its tools and instructions see. */
  actsAs?: Principal;
  /** For every occurrence of the node at `path`, or without one for every loop. */
  instructions?: { path?: string; text: string };
  /** Of a retry: the agents that may be given again a task that they may have begun. */
  mayAskAgain?: string[];
};

const parentIn = (path: string): string => path.slice(0, path.lastIndexOf('/') + 1);

/** The ways to look an heirloom up. The first three are for the same step, from the closest likeness to the loosest. */
export const KEYS = {
  atPath: ({ path, spot, asked }: Likeness): string => `${asked} ${path} ${spot}`,
  atSpot: ({ spot, asked }: Likeness): string => `${asked} ${spot}`,
  sameCall: ({ within, asked }: Likeness): string => `${asked} ${within}`,
  besideSpot: ({ spot }: Likeness): string => parentIn(spot),
  besidePath: ({ path }: Likeness): string => parentIn(path),
};

export type Way = keyof typeof KEYS;

/** The numbers are places in `steps`. */
export type Heritage = Readonly<
  Bequest & { indexes: Record<Way, ReadonlyMap<string, number[]>>; taken: PersistentSet<number> }
>;

function indexBy(steps: readonly Heirloom[], keyOf: (heirloom: Heirloom) => string): Map<string, number[]> {
  const index = new Map<string, number[]>();
  for (const [place, heirloom] of steps.entries()) {
    const key = keyOf(heirloom);
    if (!index.get(key)?.push(place)) index.set(key, [place]);
  }
  return index;
}

export function heritageOf(bequest: Bequest): Heritage {
  const indexes = Object.entries(KEYS).map(([way, keyOf]) => [way, indexBy(bequest.steps, keyOf)]);
  return { ...bequest, indexes: Object.fromEntries(indexes), taken: PersistentSet() };
}
