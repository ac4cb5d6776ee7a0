import { chosenTaskId } from '../../aggregates/delegation/outbound-ids.ts';
import type { Delegation } from '../../aggregates/delegation/state.ts';
import type { Run } from '../../aggregates/run/state.ts';

/** Of a worker that is limited to some runs: those, the delegations that they made, and the local children of those. */
export class OwnRuns {
  readonly delegations = new Set<string>();
  private readonly children = new Set<string>();

  constructor(private readonly given: ReadonlySet<string>) {}

  get runIds(): string[] {
    return [...this.given, ...this.children];
  }

  has(runId: string): boolean {
    return this.given.has(runId) || this.children.has(runId);
  }

  adoptDelegationsOf(run: Run): void {
    for (const id of run.delegating.open.keys()) this.delegations.add(id);
  }

  adopt({ id, request }: Delegation): void {
    this.delegations.add(id);
    if (!request.route.endpoint) this.children.add(chosenTaskId(request));
  }
}
