import { isDeepStrictEqual } from 'node:util';
import {
  type DeleteTaskPushNotificationConfigRequest,
  type GetTaskPushNotificationConfigRequest,
  type ListTaskPushNotificationConfigsRequest,
  type ListTaskPushNotificationConfigsResponse,
  type Message,
  TaskPushNotificationConfig,
} from '@a2a-js/sdk';
import { TaskNotFoundError } from '@a2a-js/sdk/errors';
import { z } from 'zod';
import { digest } from '../../../aggregates/digest.ts';
import { invalid, problemsOf } from '../../../aggregates/refusal.ts';
import type { Run } from '../../../aggregates/run/state.ts';
import type { Registration, Webhook } from '../../../aggregates/webhook/events.ts';
import { webhookOf } from '../../../aggregates/webhook/state.ts';
import { changeWebhooks } from '../../../commands/webhooks.ts';
import type { Call } from '../call.ts';
import { errorOf, isJsonRpc, orThrow } from '../errors.ts';
import { carriedBy } from '../extension.ts';
import { taskNamed } from '../task-named.ts';
import { LEGACY_VERSION } from '../version.ts';
import { checkConfig } from './check-config.ts';
import { type Address, openTarget, sealTarget } from './sealing.ts';

type Config = TaskPushNotificationConfig;

const Page = z.object({ pageSize: z.coerce.number().int().min(0).default(0), pageToken: z.string().default('') });

/** Without its token and credentials, which are never read back. */
const shown = ({ id: taskId }: Run, id: string, { url, scheme }: Address): Config =>
  TaskPushNotificationConfig.fromJSON({ taskId, id, url, authentication: scheme && { scheme } });

const opened = ({ dependencies }: Call, run: Run, webhook: Registration): Config =>
  shown(run, webhook.id, orThrow(openTarget(dependencies.keys, run.id, webhook)).address);

/** Of the peers that send the delegation extension, only GoAI names no chain. */
function dialectOf({ version, caller }: Call, channel: Webhook['channel'], message?: Message): Webhook['dialect'] {
  if (version === LEGACY_VERSION) return '0.3';
  const hop = Object(carriedBy(message));
  return caller.peer && channel !== 'local' && 'sourceAgentCode' in hop && !('chain' in hop) ? 'goai' : '1.0';
}

/** Checks a config before anything is stored, and gives what records it for its task. */
export function preparePush(call: Call, config: Config, message?: Message): (task: Run) => Promise<Config> {
  const { keys, context } = call.dependencies;
  const { channel, target } = orThrow(checkConfig(call, config));
  // With no key, the task must not start either.
  orThrow(keys.seal('', ''));
  const dialect = dialectOf(call, channel, message);
  return async (run) => {
    // A request that comes again must not add a config.
    const id = config.id || (dialect === '0.3' ? run.id : digest([run.origin.keySeed, config.url]));
    const earlier = webhookOf(await context.webhooks.load(run.id), id);
    const was = earlier?.dialect === dialect ? openTarget(keys, run.id, earlier) : undefined;
    if (!(was?.ok && isDeepStrictEqual(was.value, target))) {
      const webhook = { id, dialect, channel, peer: call.caller.peer?.agentCode };
      const sealed = orThrow(sealTarget(keys, run.id, id, target));
      const maxWebhooks = context.limits.pushConfigs;
      orThrow(await changeWebhooks(context, run, { type: 'SetWebhook', webhook, sealed, maxWebhooks }));
    }
    return shown(run, id, target.address);
  };
}

export async function createPushConfig(call: Call, config: Config): Promise<Config> {
  const run = await taskNamed(call, config.taskId, 'taskId');
  return preparePush(call, config)(run);
}

export async function getPushConfig(call: Call, { taskId, id }: GetTaskPushNotificationConfigRequest): Promise<Config> {
  const run = await taskNamed(call, taskId, 'taskId');
  const webhooks = await call.dependencies.context.webhooks.load(run.id);
  // In 0.3 a request may name only the task.
  const namesNone = call.version === LEGACY_VERSION && (id === '' || id === run.id);
  const webhook = webhookOf(webhooks, id || run.id) ?? (namesNone ? webhooks.registered[0] : undefined);
  if (!webhook) throw new TaskNotFoundError(`Task ${run.id} has no such push notification config. Check the id.`);
  return opened(call, run, webhook);
}

/** In the order of their ids. A page's token is the last id on it, so a change between pages skips nothing. */
export async function listPushConfigs(
  call: Call,
  request: ListTaskPushNotificationConfigsRequest,
): Promise<ListTaskPushNotificationConfigsResponse> {
  const run = await taskNamed(call, request.taskId, 'taskId');
  // Over HTTP+JSON the SDK does not read the query.
  const { data, error } = Page.safeParse(isJsonRpc(call.res.req) ? request : call.res.req.query);
  if (error) throw errorOf(invalid(...problemsOf(error)).refusal);
  const { registered } = await call.dependencies.context.webhooks.load(run.id);
  const rest = registered.filter(({ id }) => id > data.pageToken).sort((one, other) => (one.id < other.id ? -1 : 1));
  const page = rest.slice(0, data.pageSize || undefined);
  const nextPageToken = page.length < rest.length ? (page.at(-1)?.id ?? '') : '';
  return { configs: page.map((webhook) => opened(call, run, webhook)), nextPageToken };
}

export async function deletePushConfig(call: Call, request: DeleteTaskPushNotificationConfigRequest): Promise<void> {
  const run = await taskNamed(call, request.taskId, 'taskId');
  if (!request.id) throw errorOf(invalid({ field: 'id', reason: 'must name a push notification config' }).refusal);
  orThrow(await changeWebhooks(call.dependencies.context, run, { type: 'RemoveWebhook', webhookId: request.id }));
}
