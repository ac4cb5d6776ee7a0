import { searchOf } from '../api/client.ts';
import { useData } from '../api/hooks.ts';
import type { Run } from '../api/shapes.ts';
import { AgentFilter, Heading, Select, withFields } from '../parts/controls.tsx';
import { ago, askedIn, costOf, count, durationOf, inWords, moment, UNKNOWN } from '../parts/format.ts';
import { Icon } from '../parts/icon.tsx';
import { Empty, Shown } from '../parts/states.tsx';
import { Status } from '../parts/status.tsx';
import { linkTo, linkToRun, type Place } from '../place.ts';

const PAGE_ROWS = 50;
const POLL_MS = 3000;
const PREVIEW_CHARACTERS = 200;
const STATUSES = ['queued', 'running', 'waiting_input', 'waiting_external', 'success', 'failed', 'cancelled'];
const STATUS_OPTIONS = { '': 'Any status', ...Object.fromEntries(STATUSES.map((status) => [status, inWords(status)])) };

function previewOf({ input, run_id }: Run): string {
  const asked = askedIn(input);
  return (typeof asked === 'string' ? asked.trim() : JSON.stringify(asked)).slice(0, PREVIEW_CHARACTERS) || run_id;
}

const Row = ({ run }: { run: Run }) => (
  <tr>
    <td>
      <Status status={run.status} />
    </td>
    <td class="strong">{run.agent_code}</td>
    <td class="asked">
      <a href={linkToRun(run.run_id)}>
        {run.trigger_type !== 'api' && <span class="tag">{run.trigger_type}</span>} {previewOf(run)}
      </a>
    </td>
    <td class="wide">{run.user_id}</td>
    <td class="number">{durationOf(run)}</td>
    <td class="number wide">
      {run.input_tokens == null ? UNKNOWN : count(run.input_tokens + (run.output_tokens ?? 0))}
    </td>
    <td class="number">{costOf(run)}</td>
    <td class="number quiet">
      <time datetime={run.created_at} title={moment(run.created_at)}>
        {ago(run.created_at)}
      </time>
    </td>
  </tr>
);

const Table = ({ runs }: { runs: Run[] }) => (
  <div class="card runs">
    <table>
      <thead>
        <tr>
          <th>Status</th>
          <th>Agent</th>
          <th>Input</th>
          <th class="wide">User</th>
          <th class="number">Duration</th>
          <th class="number wide">Tokens</th>
          <th class="number">Cost</th>
          <th class="number">Started</th>
        </tr>
      </thead>
      <tbody>
        {runs.map((run) => (
          <Row key={run.run_id} run={run} />
        ))}
      </tbody>
    </table>
  </div>
);

const NoRuns = ({ isFiltered }: { isFiltered: boolean }) =>
  isFiltered ? (
    <Empty icon="runs" title="No run fits these filters">
      <a class="button" href={linkTo('runs')}>
        Show all runs
      </a>
    </Empty>
  ) : (
    <Empty icon="runs" title="No runs yet">
      <p>Each turn of an agent and each run of a flow appears here, with all that it did.</p>
      <a class="button primary" href={linkTo('chat')}>
        Start a chat
      </a>
    </Empty>
  );

export function RunsPage({ query: { agent_code, status, thread_id, cursor } }: Pick<Place, 'query'>) {
  const filters = { agent_code, status, thread_id };
  const runs = useData<Run[]>(`api/runs${searchOf({ ...filters, cursor, limit: PAGE_ROWS })}`, {
    pollMs: () => POLL_MS,
  });
  const linkWith = (changes: Place['query']): string => linkTo('runs', { ...filters, ...changes });
  return (
    <>
      <Heading title="Runs">
        <form class="apart" onSubmit={withFields(({ id = '' }) => location.assign(linkToRun(id.trim())))}>
          <input name="id" aria-label="Open a run by its id" placeholder="Open a run by its id" required />
        </form>
        {thread_id && (
          <a class="button" href={linkWith({ thread_id: undefined })} title="Remove this filter">
            One conversation <Icon name="close" />
          </a>
        )}
        <AgentFilter value={agent_code} onChange={(value) => location.replace(linkWith({ agent_code: value }))} />
        <Select
          label="Status"
          value={status}
          options={STATUS_OPTIONS}
          onChange={(value) => location.replace(linkWith({ status: value }))}
        />
      </Heading>
      <Shown of={runs}>
        {(rows) => (rows.length > 0 ? <Table runs={rows} /> : <NoRuns isFiltered={searchOf(filters) !== ''} />)}
      </Shown>
      <div class="actions">
        {cursor && (
          <a class="button" href={linkWith({})}>
            Newest
          </a>
        )}
        {runs.next_cursor && (
          <a class="button" href={linkWith({ cursor: runs.next_cursor })}>
            Older <Icon name="next" />
          </a>
        )}
      </div>
    </>
  );
}
