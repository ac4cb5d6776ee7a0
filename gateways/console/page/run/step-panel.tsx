import { useState } from 'preact/hooks';
import { runPath } from '../api/client.ts';
import { useData } from '../api/hooks.ts';
import type { Attempt } from '../api/shapes.ts';
import { Select } from '../parts/controls.tsx';
import { duration, money, tokensOf } from '../parts/format.ts';
import { Icon } from '../parts/icon.tsx';
import { Problem, Shown } from '../parts/states.tsx';
import { Status } from '../parts/status.tsx';
import { Facts, Section, Value } from '../parts/value.tsx';
import { linkToRun } from '../place.ts';
import { ForkDialog } from './fork-dialog.tsx';
import { Request } from './request.tsx';
import type { Row } from './rows.ts';

function AttemptDetails({ row: { runId, step }, attempt }: { row: Row; attempt: Attempt }) {
  const isModel = step.step_type === 'model';
  const { provider, model, input, output } = attempt;
  return (
    <>
      <Facts
        of={{
          Status: <Status status={attempt.status} />,
          Duration: duration(attempt.latency_ms),
          Tool: step.step_type === 'tool' && step.name,
          Tokens: isModel && tokensOf(attempt),
          Cost: isModel && money(attempt.cost_usd),
          Model: model && `${provider}/${model}`,
          'Sub-run': step.child_run_id && <a href={linkToRun(step.child_run_id)}>Open it</a>,
        }}
      />
      {step.inherited && <p class="quiet">This outcome was taken from the record. Nothing ran for it.</p>}
      <Problem message={attempt.error_message} />
      {input !== null && (
        <Section title="Input">
          <Value of={input} />
        </Section>
      )}
      {output !== null && (
        <Section title="Result">
          {output === '' && isModel ? <p class="quiet">It wrote no text.</p> : <Value of={output} />}
        </Section>
      )}
      {isModel && !step.inherited && attempt.attempt <= step.attempts && (
        <Section title="Request">
          <Request key={attempt.status} runId={runId} stepKey={step.step_key} attempt={attempt} />
        </Section>
      )}
    </>
  );
}

/** `version` is that of the row's own run. Without one, the step is read again whenever its state changes. */
export function StepPanel({ row, version }: { row: Row; version?: number }) {
  const [isForking, setForking] = useState(false);
  const [chosen, setChosen] = useState('');
  const { step_key, status, attempts: starts } = row.step;
  const path = `${runPath(row.runId, '/steps', { step_key, version, limit: 1000 })}#${status}-${starts}`;
  const attempts = useData<Attempt[]>(path);
  const last = attempts.data?.at(-1);
  const attempt = attempts.data?.[Number(chosen) - 1] ?? last;
  return (
    <aside class="card panel" aria-label="Step">
      <header>
        <h2 class="code">{step_key}</h2>
        <button type="button" class="apart" disabled={!last} onClick={() => setForking(true)}>
          <Icon name="fork" /> Fork from here
        </button>
      </header>
      <Shown of={attempts}>
        {(all) => (
          <>
            {all.length > 1 && (
              <Select
                label="Attempt"
                value={String(attempt?.attempt)}
                options={Object.fromEntries(
                  all.map((each) => [each.attempt, `Attempt ${each.attempt}: ${each.status}`]),
                )}
                onChange={setChosen}
              />
            )}
            {attempt && <AttemptDetails key={attempt.attempt} row={row} attempt={attempt} />}
          </>
        )}
      </Shown>
      {isForking && last && <ForkDialog row={row} attempt={last} onClose={() => setForking(false)} />}
    </aside>
  );
}
