import type {
  DeleteTaskPushNotificationConfigRequest,
  GetTaskPushNotificationConfigRequest,
  ListTaskPushNotificationConfigsRequest,
  ListTaskPushNotificationConfigsResponse,
  TaskPushNotificationConfig,
} from '@a2a-js/sdk';
import { PushNotificationNotSupportedError } from '@a2a-js/sdk/errors';
import type { Run } from '../../aggregates/run/state.ts';
import type { Call } from './call.ts';

type Operation<Request, Response> = (call: Call, request: Request) => Promise<Response>;
type Config = TaskPushNotificationConfig;

const unsupported = (): Promise<never> => Promise.reject(new PushNotificationNotSupportedError());

/** Checks a config that comes with a message, before anything is stored. Gives what records it for the task. */
export const preparePush: Operation<Config, (task: Run) => Promise<unknown>> = unsupported;

export const createPushConfig: Operation<Config, Config> = unsupported;

export const getPushConfig: Operation<GetTaskPushNotificationConfigRequest, Config> = unsupported;

export const listPushConfigs: Operation<
  ListTaskPushNotificationConfigsRequest,
  ListTaskPushNotificationConfigsResponse
> = unsupported;

export const deletePushConfig: Operation<DeleteTaskPushNotificationConfigRequest, void> = unsupported;
