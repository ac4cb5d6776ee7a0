import type { Run, Step } from '../../aggregates/run/state.ts';
import type { Ending } from './watch-runs.ts';

const MAX_NAMES = 200;
const OTHER = 'other';

/** Anyone may read the metrics, and each name costs memory. So they name what the app's code does, and not what users store. */
export class Labels {
  private readonly names = { agent: new Set<string>(), tool: new Set<string>(), model: new Set<string>() };

  agent({ origin: { agentCode, workflowVersion } }: Run): string {
    return this.bounded('agent', agentCode, workflowVersion === undefined);
  }

  tool(name: string, isTheApps: boolean): string {
    return this.bounded('tool', name, isTheApps);
  }

  /** The tool that was called, or the model that was asked. */
  step({ origin }: Run, { call, name }: Step, { modelCall, status }: Ending): string {
    const isCode = origin.workflowVersion === undefined;
    if (modelCall) {
      // A caller may name any model, but only a real one answers.
      const isReal = status === 'success' || (isCode && origin.model === undefined);
      return this.bounded('model', `${modelCall.provider}/${modelCall.model}`, isReal);
    }
    if (!call) return '';
    return this.tool(
      name,
      call.runner === 'service' || (isCode && call.runner !== undefined && call.runner !== 'frontend'),
    );
  }

  private bounded(sort: keyof Labels['names'], name: string, mayBeShown: boolean): string {
    const known = this.names[sort];
    if (mayBeShown && known.size < MAX_NAMES) known.add(name);
    return known.has(name) ? name : OTHER;
  }
}
