import { invalid } from '../../aggregates/refusal.ts';
import type { Run } from '../../aggregates/run/state.ts';
import { findTask } from '../../commands/tasks/caller.ts';
import type { Call } from './call.ts';
import { errorOf, orThrow } from './errors.ts';

export async function taskNamed({ dependencies, caller, agentCode }: Call, id?: string, field = 'id'): Promise<Run> {
  if (!id) throw errorOf(invalid({ field, reason: 'must name a task' }).refusal);
  return orThrow(await findTask(dependencies.context, caller, agentCode, id));
}
