// The reviewer that runs in a process of its own, with its own store. Any A2A agent could stand in its place.
import { app } from 'refold';
import { offlineModel } from './offline-model.ts';
import { reviewer } from './reviewer.ts';

export default app({ agents: [reviewer('security', 'security')], offlineModel });
