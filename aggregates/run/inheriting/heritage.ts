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

/**
 * One step of the source. `asked` is a digest of what it was given, and only a step that is given the same can have it.
 * `keep`: that step ends as this did. `redo`: it runs, under this one's key. `spare`: it passes its guards, and is then
 * answered with this in place of a side effect.
 */
export type Heirloom = {
  path: string;
  name: string;
  asked: string;
  /** It has, or may have, changed something outside. */
  acted?: true;
} & ({ use: 'keep' | 'spare'; ending: Ending } | { use: 'redo'; idempotencyKey?: string });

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

/** The numbers are places in `steps`. */
export type Heritage = Readonly<
  Bequest & {
    byPlace: ReadonlyMap<string, number[]>;
    byAsked: ReadonlyMap<string, number[]>;
    actedWithin: ReadonlyMap<string, number[]>;
    taken: PersistentSet<number>;
  }
>;

export const placeKey = ({ path, asked }: Pick<Heirloom, 'path' | 'asked'>): string => `${asked} ${path}`;

export const siblingKey = ({ path, name }: Pick<Heirloom, 'path' | 'name'>): string =>
  `${path.slice(0, path.lastIndexOf('/') + 1)} ${name}`;

function indexBy(steps: readonly Heirloom[], keyOf: (heirloom: Heirloom) => string | undefined): Map<string, number[]> {
  const index = new Map<string, number[]>();
  for (const [place, heirloom] of steps.entries()) {
    const key = keyOf(heirloom);
    if (key !== undefined && !index.get(key)?.push(place)) index.set(key, [place]);
  }
  return index;
}

export const heritageOf = (bequest: Bequest): Heritage => ({
  ...bequest,
  byPlace: indexBy(bequest.steps, placeKey),
  byAsked: indexBy(bequest.steps, ({ asked }) => asked),
  actedWithin: indexBy(bequest.steps, (heirloom) => heirloom.acted && siblingKey(heirloom)),
  taken: PersistentSet(),
});
