import { getAll } from '../api/client.ts';
import { useData } from '../api/hooks.ts';
import { hasEnded, type Run, type Timeline } from '../api/shapes.ts';
import { answerOverRest, Question } from '../inbox/question.tsx';
import { askedIn, costOf, durationOf, tokensOf } from '../parts/format.ts';
import { Problem } from '../parts/states.tsx';
import { Facts, Section, Value } from '../parts/value.tsx';

type Evaluation = { evaluator_code: string; score: number | null };

export function RunFacts({ run, more }: { run: Run; more?: Parameters<typeof Facts>[0]['of'] }) {
  const path = hasEnded(run) ? `api/loops/${encodeURIComponent(run.run_id)}/evaluations` : undefined;
  const evaluations = useData<Evaluation[]>(path, { read: getAll }).data ?? [];
  const scores = evaluations.flatMap(({ evaluator_code, score }) =>
    score === null ? [] : `${evaluator_code} ${Number(score.toFixed(2))}`,
  );
  const own = { Duration: durationOf(run), Tokens: tokensOf(run), Cost: costOf(run) };
  const ofTree = costOf({ cost_usd: run.tree_cost_usd, known_cost_usd: run.tree_known_cost_usd });
  return (
    <Facts
      of={{
        ...own,
        'With sub-runs': ofTree !== own.Cost && ofTree,
        Scores: hasEnded(run) && scores.join(', '),
        ...more,
      }}
    />
  );
}

export const Asked = ({ run }: { run: Run }) => (
  <Section title="Input">
    <Value of={askedIn(run.input)} />
  </Section>
);

const MAX_QUESTIONS_SHOWN = 3;

/** The run's answer, or what it must be told before it can give one. */
export const Outcome = ({ run, isLater }: Pick<Timeline, 'run'> & { isLater?: boolean }) => (
  <Section title={`${run.interrupts.length > 0 ? 'Waiting for' : 'Answer'}${isLater ? ', as of now' : ''}`}>
    <Problem message={run.error_message} />
    {run.output !== null && <Value of={run.output} />}
    {run.interrupts.slice(0, MAX_QUESTIONS_SHOWN).map((each) => (
      <Question key={each.interrupt_id} asked={each} onAnswer={(answer) => answerOverRest(each, answer)} />
    ))}
    {!hasEnded(run) && run.interrupts.length === 0 && <p class="quiet">None yet.</p>}
  </Section>
);
