import type { TaskPushNotificationConfig } from '@a2a-js/sdk';
import { z } from 'zod';
import { administersAll } from '../../../aggregates/agent/access.ts';
import { MessageId } from '../../../aggregates/identifiers.ts';
import { invalid, ok, problemsOf, type Result } from '../../../aggregates/refusal.ts';
import type { Webhook } from '../../../aggregates/webhook/events.ts';
import { isLocalUrl } from '../../a2a-client/loopback.ts';
import type { Call } from '../call.ts';
import type { Target } from './sealing.ts';

const HeaderValue = z
  .string()
  .max(8192)
  .regex(/^[\x20-\x7e]*$/, 'must be printable ASCII, because it is sent in a header');

const Config = z.object({
  id: z.literal('').or(MessageId),
  url: z.string(),
  token: HeaderValue,
  authentication: z
    .object({ scheme: z.string().regex(/^[\w!#$%&'*+.^`|~-]{0,64}$/, 'must be one word'), credentials: HeaderValue })
    .refine(({ scheme, credentials }) => scheme || !credentials, 'needs a scheme for its credentials, such as Bearer')
    .optional(),
});

/** A signature covers the path and not the host, so one for any other A2A route could be passed on as a command. */
function isMisdirected(url: string, peer: string): boolean {
  const route = /\/a2a\/agents\/(.*)/i.exec(new URL(url).pathname)?.[1];
  return route !== undefined && /^([^/]+)\/callbacks\/tasks\/[^/]+$/.exec(route)?.[1] !== peer;
}

function channelOf({ principal, peer }: Call['caller'], url: string): Webhook['channel'] {
  if (peer?.isLocal && isLocalUrl(url)) return 'local';
  const isPeersOwn = URL.canParse(url) && new URL(url).origin === peer?.vettedOrigin;
  return isPeersOwn || administersAll(principal) ? 'trusted' : 'guarded';
}

/** No refusal quotes a value. */
export function checkConfig(
  { caller, dependencies }: Call,
  given: TaskPushNotificationConfig,
): Result<{ channel: Webhook['channel']; target: Target }> {
  const { data, error } = Config.safeParse(given);
  if (error) return invalid(...problemsOf(error, 'pushNotificationConfig'));
  const { url, token, authentication: { scheme, credentials } = {} } = data;
  const [channel, field] = [channelOf(caller, url), 'pushNotificationConfig.url'];
  const checked = channel === 'local' ? undefined : dependencies.outbound[channel].check(url, field);
  if (checked?.ok === false) return checked;
  if (caller.peer && isMisdirected(url, caller.peer.agentCode)) {
    return invalid({ field, reason: "names an A2A route that is not the caller's own callback" });
  }
  const address = { url, ...(scheme && { scheme }) };
  const secrets = { ...(token && { token }), ...(credentials && { authorization: `${scheme} ${credentials}` }) };
  return ok({ channel, target: { address, credentials: secrets } });
}
