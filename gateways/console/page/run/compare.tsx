import { useState } from 'preact/hooks';
import { runPath } from '../api/client.ts';
import { untilEnded, useData } from '../api/hooks.ts';
import type { Timeline } from '../api/shapes.ts';
import { Heading } from '../parts/controls.tsx';
import { Empty, Shown } from '../parts/states.tsx';
import { Status } from '../parts/status.tsx';
import { linkToRun } from '../place.ts';
import { StepPanel } from './step-panel.tsx';
import { Outcome, RunFacts } from './summary.tsx';
import { useRows } from './use-rows.tsx';
import { Waterfall } from './waterfall.tsx';

/** A step is chosen by its place in the tree, which is the same in both runs though their ids differ. */
type Choosing = { chosen: string; onChoose(place: string): void };

type Placed = { step: { step_key: string }; parent?: Placed };

const placeOf = ({ step, parent }: Placed): string => (parent ? `${placeOf(parent)} ${step.step_key}` : step.step_key);

function Side({ title, timeline, chosen, onChoose }: Choosing & { title: string; timeline: Timeline }) {
  const { run } = timeline;
  const tree = useRows(timeline);
  const selected = tree.rows.find((row) => (chosen.includes(' ') ? placeOf(row) : row.step.step_key) === chosen);
  return (
    <section class="side" aria-label={title}>
      <div class="card summary">
        <header>
          <h2>{title}</h2>
          <Status status={run.status} />
          <a class="apart" href={linkToRun(run.run_id)}>
            Open this run
          </a>
        </header>
        <RunFacts run={run} />
        <Outcome run={run} />
      </div>
      <div class="card steps">
        <Waterfall run={run} tree={tree} selected={selected} onSelect={(row) => onChoose(placeOf(row))} />
      </div>
      {selected && <StepPanel key={selected.id} row={selected} />}
    </section>
  );
}

function Sides({ fork, sourceId }: { fork: Timeline; sourceId: string }) {
  const { agent_code, source_step, trigger_type } = fork.run;
  const [chosen, onChoose] = useState(source_step ?? '');
  const source = useData(runPath(sourceId, '/timeline'), untilEnded);
  return (
    <>
      <Heading title={agent_code}>
        {source_step && (
          <span class="quiet">
            forked at <span class="code">{source_step}</span>
          </span>
        )}
      </Heading>
      <div class="sides">
        <Shown of={source}>
          {(timeline) => <Side title="Original" timeline={timeline} chosen={chosen} onChoose={onChoose} />}
        </Shown>
        <Side title={trigger_type === 'retry' ? 'Retry' : 'Fork'} timeline={fork} chosen={chosen} onChoose={onChoose} />
      </div>
    </>
  );
}

export const ComparePage = ({ id }: { id: string }) => (
  <Shown of={useData(runPath(id, '/timeline'), untilEnded)}>
    {(fork) =>
      fork.run.source_run_id ? (
        <Sides fork={fork} sourceId={fork.run.source_run_id} />
      ) : (
        <Empty icon="fork" title="This run is not a fork of another" />
      )
    }
  </Shown>
);
