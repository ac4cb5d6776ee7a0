import type { World } from './world.ts';

let current: World;

/** For the stand-ins and the app, which refold's own wiring calls. */
export const currentWorld = (): World => current;

export function enter(world: World): void {
  current = world;
}
