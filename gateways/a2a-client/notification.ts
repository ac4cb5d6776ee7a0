import { StreamResponse, Task, TaskState } from '@a2a-js/sdk';
import { legacyPushNotificationToV1StreamResponse } from '@a2a-js/sdk/compat/v0_3';
import type { TaskReport } from '../../aggregates/delegation/commands.ts';
import type { Delegation } from '../../aggregates/delegation/state.ts';
import { isJsonObject } from '../../aggregates/json.ts';
import type { Intake } from './dependencies.ts';
import { hasFailedAs } from './failure.ts';
import { hasBytesThatAreNoText } from './file-bytes.ts';
import { idsOf, reportOf } from './task-report.ts';

function reportOfPushed(intake: Intake, delegation: Delegation, task: Task): TaskReport {
  const needsPoll: TaskReport = { ...idsOf(task), needsPoll: true };
  // The artifacts may have been sent apart from the end.
  if (task.status?.state === TaskState.TASK_STATE_COMPLETED && task.artifacts.length === 0) return needsPoll;
  try {
    return reportOf(intake, delegation, task);
  } catch (error) {
    if (hasFailedAs(error, 'too_large')) return needsPoll;
    throw error;
  }
}

/** What a push of either version says of the task: nothing for a message, and `invalid` if it is no A2A event. */
export function readNotification(
  intake: Intake,
  delegation: Delegation,
  body: unknown,
): TaskReport | 'invalid' | undefined {
  if (hasBytesThatAreNoText(body)) return 'invalid';
  try {
    const isLegacy = isJsonObject(body) && 'kind' in body;
    const { payload } = isLegacy ? legacyPushNotificationToV1StreamResponse(body) : StreamResponse.fromJSON(body);
    if (!payload) return 'invalid';
    if (payload.$case === 'message') return undefined;
    if (payload.$case === 'task') return reportOfPushed(intake, delegation, payload.value);
    const ids = { id: payload.value.taskId, contextId: payload.value.contextId };
    if (payload.$case === 'artifactUpdate') return idsOf(ids);
    return reportOfPushed(intake, delegation, { ...Task.fromJSON(ids), status: payload.value.status });
  } catch {
    return 'invalid';
  }
}
