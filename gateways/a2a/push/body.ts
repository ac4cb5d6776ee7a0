import type { Run } from '../../../aggregates/run/state.ts';
import type { Webhook } from '../../../aggregates/webhook/events.ts';
import { taskOf } from '../task-view.ts';
import type { WireTask, WireUpdate } from '../wire.ts';

type Body = { body: string; contentType: string };

async function inLegacyShape(update: WireUpdate): Promise<Body> {
  const [{ StreamResponse }, { V03PushNotificationSerializer }] = await Promise.all([
    import('@a2a-js/sdk'),
    import('@a2a-js/sdk/compat/v0_3/server'),
  ]);
  return new V03PushNotificationSerializer().serialize(StreamResponse.fromJSON(update));
}

/** GoAI takes a callback's result only from a data part. */
const withOnlyData = ({ artifacts, ...task }: WireTask): WireTask => ({
  ...task,
  artifacts: artifacts?.map((artifact) => ({
    ...artifact,
    parts: artifact.parts.map((part) => ('data' in part ? part : { data: part })),
  })),
});

/** The whole task without its history, so that no push needs the one before it. */
export async function bodyOf(run: Run, dialect: Webhook['dialect']): Promise<Body> {
  const task = taskOf(run, 0);
  const update = { task: dialect === 'goai' ? withOnlyData(task) : task };
  return dialect === '0.3'
    ? inLegacyShape(update)
    : { body: JSON.stringify(update), contentType: 'application/a2a+json' };
}
