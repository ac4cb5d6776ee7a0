import { BaseSequencer } from 'vitest/node';

const startsProcesses = ({ moduleId }) => /\/test\/(crash|cli)\//.test(moduleId);

/** Vitest takes a small file for a quick one. These are small and slow, and at the end would leave a core idle. */
export class ProcessesFirst extends BaseSequencer {
  async sort(files) {
    const sorted = await super.sort(files);
    return [...sorted.filter(startsProcesses), ...sorted.filter((file) => !startsProcesses(file))];
  }
}
