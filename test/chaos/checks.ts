// Each check gives its violations. `rebuilt` and `live` are rows by table, and the rebuilt ones stand for the log.

const ENDED = ['success', 'failed', 'cancelled'];
const IDEMPOTENT = ['charge'];

export function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) groups.get(keyOf(item))?.push(item) ?? groups.set(keyOf(item), [item]);
  return groups;
}

export const runsByJob = (runs) => groupBy(runs, ({ run_id, event_id }) => event_id ?? run_id);

const effectsIn = (ledger) =>
  groupBy(
    ledger.filter(({ stage }) => stage === 'done'),
    ({ effect }) => effect,
  );

function lost({ jobs, rebuilt }) {
  const runs = runsByJob(rebuilt.runs);
  return jobs
    .filter(({ id, isAcknowledged }) => isAcknowledged && !runs.has(id))
    .map(({ id }) => `${id} is not in the log`);
}

/** The outside world does an idempotent tool's work once for each key, and any other's each time. */
const repeated = ({ ledger }) =>
  [...effectsIn(ledger)].flatMap(([effect, entries]) => {
    const times = IDEMPOTENT.includes(entries[0].tool) ? new Set(entries.map(({ key }) => key)).size : entries.length;
    return times > 1 ? [`${effect} happened ${times} times`] : [];
  });

function stuck({ rebuilt: { runs, interrupts } }) {
  const asking = new Set(interrupts.filter(({ status }) => status === 'open').map(({ run_id }) => run_id));
  return runs
    .filter(({ run_id, status }) => !ENDED.includes(status) && !(status === 'waiting_input' && asking.has(run_id)))
    .map(({ run_id, status }) => `${run_id} is ${status}`);
}

function unequal({ live, rebuilt }) {
  const linesOf = (rows = []) => new Set(rows.map((row) => JSON.stringify(row)));
  const onlyIn = (one, other) => [...one].filter((line) => !other.has(line));
  return Object.keys({ ...live, ...rebuilt }).flatMap((table) => {
    const [kept, made] = [linesOf(live[table]), linesOf(rebuilt[table])];
    return [
      ...onlyIn(kept, made).map((line) => `only in the live ${table}: ${line}`),
      ...onlyIn(made, kept).map((line) => `only in the rebuilt ${table}: ${line}`),
    ];
  });
}

/** Without this, a cluster that failed every run would pass. */
function misdone({ jobs, rebuilt, ledger }) {
  const [runs, happened] = [runsByJob(rebuilt.runs), effectsIn(ledger)];
  const wanted = new Set(jobs.flatMap(({ effects }) => effects));
  const statusOf = (id) =>
    runs
      .get(id)
      ?.map(({ status }) => status)
      .join(' and ') ?? 'absent';
  return [
    ...jobs
      .filter(({ id, status }) => statusOf(id) !== status)
      .map(({ id, status }) => `${id} is ${statusOf(id)}, and should be ${status}`),
    ...[...wanted].filter((effect) => !happened.has(effect)).map((effect) => `${effect} never happened`),
    ...[...happened.keys()]
      .filter((effect) => !wanted.has(effect))
      .map((effect) => `${effect} should not have happened`),
  ];
}

export const CHECKS = {
  'No acknowledged run is lost': lost,
  'No side effect is repeated': repeated,
  'No run is stuck, other than on a question to a person': stuck,
  'The tables equal a rebuild': unequal,
  'Every run did what it was asked, and nothing else': misdone,
  'No node ended unasked, and no request was wrongly refused': ({ mishaps }) => mishaps,
};
