import { CHECKS, groupBy, runsByJob } from './checks.ts';

const SHOWN_VIOLATIONS = 10;

const tally = (items, keyOf) =>
  [...groupBy(items, keyOf)]
    .map(([key, { length }]) => `${key} ${length}`)
    .sort()
    .join(', ') || 'none';

const seconds = (ms) => `${Math.round(ms / 1000)} s`;

export function printFigures({ jobs, faults, repeats, ledger, rebuilt, events, settlingMs }, elapsedMs) {
  const runs = runsByJob(rebuilt.runs);
  const done = ledger.filter(({ stage }) => stage === 'done');
  const unknown = rebuilt.interrupts.filter(({ reason, asked_by }) => reason === 'tool_outcome_unknown' && !asked_by);
  const kinds = [...groupBy(jobs, ({ kind }) => kind)].sort(([one], [other]) => one.localeCompare(other));
  const rows = [
    [
      'Runs',
      `${jobs.length} sent, ${jobs.filter(({ isAcknowledged }) => isAcknowledged).length} acknowledged, ${rebuilt.runs.length} in the log with the delegated ones`,
    ],
    ...kinds.map(([kind, own]) => [`  ${kind}`, tally(own, ({ id }) => runs.get(id)?.[0].status ?? 'absent')]),
    ['Faults', tally(faults, (fault) => `${fault}:`)],
    ['Repeated requests', repeats],
    ['Ledger', `${done.length} entries for ${new Set(done.map(({ effect }) => effect)).size} effects`],
    ['Unknown outcomes', tally(unknown, ({ decision }) => decision ?? 'unanswered')],
    ['Compared', `${Object.values(rebuilt).flat().length} rows from ${events} events`],
    ['Time', `${seconds(elapsedMs)}, with every run at rest ${seconds(settlingMs)} after the last fault`],
  ];
  for (const [label, text] of rows) console.log(`${label.padEnd(20)}${text}`);
}

/** Whether they all hold. */
export function printChecks(evidence) {
  const verdicts = Object.entries(CHECKS).map(([name, check]) => [name, check(evidence)]);
  for (const [name, violations] of verdicts) {
    console.log(violations.length === 0 ? `ok      ${name}` : `FAILED  ${name}: ${violations.length} against`);
    for (const violation of violations.slice(0, SHOWN_VIOLATIONS)) console.log(`          ${violation}`);
  }
  return verdicts.every(([, violations]) => violations.length === 0);
}
