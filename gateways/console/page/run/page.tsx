import { useState } from 'preact/hooks';
import { post, runPath } from '../api/client.ts';
import { untilEnded, useAction, useData } from '../api/hooks.ts';
import { hasEnded, type Run, type Timeline } from '../api/shapes.ts';
import { Heading, Segments } from '../parts/controls.tsx';
import { moment } from '../parts/format.ts';
import { Icon } from '../parts/icon.tsx';
import { Problem, Shown } from '../parts/states.tsx';
import { Status } from '../parts/status.tsx';
import { linkTo, linkToRun } from '../place.ts';
import { GraphView } from './graph.tsx';
import { type Row, rowIdOf } from './rows.ts';
import { Slider } from './slider.tsx';
import { StepPanel } from './step-panel.tsx';
import { Asked, Outcome, RunFacts } from './summary.tsx';
import { useRows } from './use-rows.tsx';
import { Waterfall } from './waterfall.tsx';

const VIEWS = { steps: 'Steps', graph: 'Graph' };

const canBeRetried = ({ run, steps }: Timeline): boolean =>
  run.status === 'failed' ||
  (run.status === 'success' && steps.some(({ step_type, status }) => step_type === 'iteration' && status === 'failed'));

function RunHeading({ latest, status }: { latest: Timeline; status: string }) {
  const { run } = latest;
  const { perform, error } = useAction();
  const { run_id: id, thread_id, parent_run_id, source_run_id } = run;
  const retry = async (): Promise<void> => location.assign(linkToRun((await post<Run>(runPath(id, '/retry'))).run_id));
  const related = {
    'Compare with its source': source_run_id && linkTo('compare', { id }),
    'Parent run': parent_run_id && linkToRun(parent_run_id),
    Conversation: thread_id && linkTo('runs', { thread_id }),
  };
  return (
    <>
      <Heading title={run.agent_code}>
        <Status status={status} />
        <span class="code quiet">{id}</span>
        <span class="apart" />
        {Object.entries(related).map(
          ([title, link]) =>
            link && (
              <a key={title} class="button" href={link}>
                {title} <Icon name="next" />
              </a>
            ),
        )}
        {!hasEnded(run) && (
          <button type="button" onClick={() => perform(() => post(runPath(id, '/cancel')))}>
            Cancel run
          </button>
        )}
        {canBeRetried(latest) && (
          <button type="button" class="primary" onClick={() => perform(retry)}>
            Retry
          </button>
        )}
      </Heading>
      <Problem message={error?.message} />
    </>
  );
}

const firstToShow = ({ status }: Run, rows: Row[]): Row | undefined =>
  (status === 'failed' && rows.findLast(({ step }) => step.status === 'failed')) || rows[0];

function RunView({ latest }: { latest: Timeline }) {
  const { run_id: id } = latest.run;
  const [version, setVersion] = useState<number>();
  const [view, setView] = useState('steps');
  const [selectedId, select] = useState<string>();
  const past = useData<Timeline>(version === undefined ? undefined : runPath(id, '/timeline', { version }));
  const shown = (version !== undefined && past.data) || latest;
  const { run } = shown;
  const isPast = shown !== latest;
  const tree = useRows(shown, isPast ? run.updated_at : undefined);
  const selected = tree.rows.find((row) => row.id === selectedId) ?? firstToShow(run, tree.rows);
  return (
    <>
      <RunHeading latest={latest} status={run.status} />
      <div class="card summary">
        <RunFacts run={run} more={{ User: run.user_id, Trigger: run.trigger_type, Started: moment(run.created_at) }} />
        <div class="pair">
          <Asked run={run} />
          {/* It ignores the slider, which would otherwise move away under the pointer. */}
          <Outcome run={latest.run} isLater={isPast} />
        </div>
      </div>
      <Problem message={version === undefined ? undefined : past.error?.message} />
      <div class="workbench">
        <div class="card steps">
          <header>
            {latest.steps[0]?.step_type !== 'agent_loop' && (
              <Segments label="View" value={view} options={VIEWS} onChange={setView} />
            )}
            <Slider run={latest.run} version={version} onChange={setVersion} />
          </header>
          {view === 'steps' ? (
            <Waterfall run={run} tree={tree} isPast={isPast} selected={selected} onSelect={(row) => select(row.id)} />
          ) : (
            <GraphView run={run} selectedKey={selected?.step.step_key} onSelect={(key) => select(rowIdOf(id, key))} />
          )}
        </div>
        {selected && (
          <StepPanel
            key={selected.id}
            row={selected}
            version={isPast && selected.runId === id ? run.version : undefined}
          />
        )}
      </div>
    </>
  );
}

export const RunPage = ({ id }: { id: string }) => (
  <Shown of={useData(runPath(id, '/timeline'), untilEnded)}>{(latest) => <RunView latest={latest} />}</Shown>
);
