import { runPath } from '../api/client.ts';
import { useData } from '../api/hooks.ts';
import type { Timeline } from '../api/shapes.ts';
import { count, duration } from '../parts/format.ts';

type Event = { type: string; at: string; data: { path?: string } };

/** With no `version` it stands at the end, and moves along as the run goes on. */
type Props = Pick<Timeline, 'run'> & { version?: number; onChange(version: number | undefined): void };

export function Slider({ run, version = run.version, onChange }: Props) {
  const event = useData<Event[]>(runPath(run.run_id, '/events', { cursor: version - 1, limit: 1 })).data?.[0];
  const choose = (chosen: number): void => onChange(chosen < run.version ? chosen : undefined);
  return (
    <div class="slider">
      <input
        type="range"
        aria-label="Event"
        min={1}
        max={run.version}
        value={version}
        onInput={({ currentTarget }) => choose(currentTarget.valueAsNumber)}
      />
      <output>
        <span class="quiet">
          Event {count(version)} of {count(run.version)}
          {event && `, at ${duration(Date.parse(event.at) - Date.parse(run.created_at))}`}
        </span>{' '}
        <span class="code">
          {event?.type} {event?.data.path}
        </span>
      </output>
    </div>
  );
}
