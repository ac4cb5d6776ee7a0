import type { Delegation } from '../aggregates/delegation/state.ts';
import { delegationIdOf } from '../aggregates/run/derived-ids.ts';
import type { Run } from '../aggregates/run/state.ts';
import { childRunIdOf } from './tables/delegations.ts';

type Loader<State> = { load(id: string): Promise<State> };

export type TreeSources = { runs: Loader<Run>; delegations: Loader<Delegation> };

/** `child` is the run of a local agent. `depth` is 1 for the root's own delegations. */
type Branch = { delegation: Delegation; child?: Run; depth: number };

/** Every delegation of a run, each followed by those of its child. They are read one by one, so a reader may stop early. */
export async function* branchesOf(sources: TreeSources, run: Run, depth = 1): AsyncGenerator<Branch> {
  for (let number = 1; number <= run.delegating.count; number++) {
    const delegation = await sources.delegations.load(delegationIdOf(run.id, number));
    if (delegation.status === 'new') continue;
    const childId = childRunIdOf(delegation);
    const found = childId === undefined ? undefined : await sources.runs.load(childId);
    const isShown = found?.origin.delegatedBy?.delegationId === delegation.id && found.erasedAt === undefined;
    const child = isShown ? found : undefined;
    yield { delegation, child, depth };
    if (child) yield* branchesOf(sources, child, depth + 1);
  }
}
