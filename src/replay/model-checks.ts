import type { ModelRequest } from '../../aggregates/model-request.ts';
import type { ModelCall } from '../../aggregates/run/events.ts';
import { configOf, loopAround } from '../../aggregates/run/next/loop-config.ts';
import { modelInTurn } from '../../aggregates/run/next/model-attempts.ts';
import { type Run, stepAt } from '../../aggregates/run/state.ts';
import { modelRequestOf, requestDigestOf } from '../../projections/model-request.ts';
import type { Change } from './difference.ts';
import type { Recording } from './records.ts';
import { changeOfModel, changesOfRequest, otherModel } from './requests.ts';
import type { Code } from './today.ts';

/** What a request shows of the run as a whole, which a parallel step can change. */
type Shared = Pick<Run, 'sharedState' | 'plan'>;

const UNEXPLAINED: Change = {
  what: 'the request',
  recorded: 'one that this version of refold does not rebuild from the same definition',
  today: 'the one that it builds',
};

/** Holds each model call of the record against the one that today's code would make. */
export class ModelChecks {
  /** Every value that it has had, in order. */
  private readonly shared: Shared[] = [];
  private readonly starts = new Map<string, { run: Run; index: number; shared: number }>();

  constructor(
    private readonly recording: Recording,
    private readonly code: Code,
    private readonly recordedRunAt: (index: number) => Run,
  ) {}

  saw({ sharedState, plan }: Run): void {
    const last = this.shared.at(-1);
    if (!last || last.sharedState !== sharedState || last.plan !== plan) this.shared.push({ sharedState, plan });
  }

  /** `index` is that of the start in the record. */
  started(path: string, run: Run, index: number): void {
    this.starts.set(path, { run, index, shared: this.shared.length - 1 });
  }

  /** Gives what differs, and the call as it would be recorded today. */
  check(path: string, call: ModelCall): { changes: Change[]; call: ModelCall } {
    const start = this.starts.get(path);
    if (!start) return { changes: [], call };
    this.starts.delete(path);
    const { recording, code } = this;
    const { run } = start;
    const step = stepAt(run, path);
    const [pinned, config] = [recording.definition, code.definition].map((each) =>
      configOf(run, each, loopAround(run, step)),
    );
    const isChosen = run.origin.provider !== undefined || run.origin.model !== undefined;
    const other =
      !isChosen &&
      pinned &&
      config &&
      otherModel({ agent: code.agent, pinned, config, place: modelInTurn(step) }, call);
    const ofModel = other ? [changeOfModel(call, other.name)] : [];
    const asked = other ? { ...call, ...other.asked } : call;

    const requestWith = (shared: Shared | undefined, state = run, definition = code.definition): ModelRequest =>
      modelRequestOf({ ...state, ...shared }, definition, stepAt(state, path), recording.thread);
    // The worker builds a request from the end of the commit that starts it, which may hold later commands too.
    const candidates = this.shared.slice(start.shared);
    const wasSent = (request: ModelRequest): boolean => requestDigestOf(request) === call.requestDigest;
    if (candidates.some((shared) => wasSent(requestWith(shared)))) return { changes: ofModel, call: asked };

    const recordedWith = (shared: Shared | undefined): ModelRequest =>
      requestWith(shared, this.recordedRunAt(start.index), recording.definition);
    const shared = candidates.find((each) => wasSent(recordedWith(each))) ?? candidates[0];
    const today = requestWith(shared);
    const changes = changesOfRequest(recordedWith(shared), today);
    return {
      changes: [...ofModel, ...(changes.length > 0 ? changes : [UNEXPLAINED])],
      call: { ...asked, requestDigest: requestDigestOf(today) },
    };
  }
}
