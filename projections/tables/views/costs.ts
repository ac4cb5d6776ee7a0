import type { Phrases } from './phrases.ts';
import { countOf, OWNER, type View, view } from './view.ts';

type Dimension = { comment: string; value(phrases: Phrases): string };

const column = (name: string, comment: string): Record<string, Dimension> => ({
  [name]: { comment, value: () => name },
});

/** It adds up attempts, not runs, so a call counts once however its run was delegated to. */
function costBy(subject: string, comment: string, own: Record<string, Dimension>): View {
  const dimensions = Object.entries({ ...column('tenant', OWNER.tenant), ...own });
  return view<string>({
    name: `cost_by_${subject}`,
    comment,
    columns: {
      ...Object.fromEntries(dimensions.map(([name, dimension]) => [name, dimension.comment])),
      calls: 'Attempts at a model turn that have ended.',
      unknown_calls: 'Those whose cost is unknown.',
      cost_usd: 'What they all cost. Null if that of any is unknown.',
      known_cost_usd: 'The sum of the costs that are known.',
      known_input_tokens: 'The sum of the input tokens that were reported.',
      known_output_tokens: 'The sum of the output tokens that were reported.',
    },
    query(phrases, list) {
      const values = Object.fromEntries(dimensions.map(([name, { value }]) => [name, value(phrases)]));
      const known = phrases.sumOfMoney('coalesce(cost_usd, 0)');
      return `
        select ${list({
          ...values,
          calls: 'count(*)',
          unknown_calls: countOf('cost_usd is null'),
          cost_usd: `case when count(cost_usd) = count(*) then ${known} end`,
          known_cost_usd: known,
          known_input_tokens: phrases.integer('sum(input_tokens)'),
          known_output_tokens: phrases.integer('sum(output_tokens)'),
        })}
        from run_steps
        where step_type = 'model' and finished_at is not null and not inherited
        group by ${Object.values(values)}`;
    },
  });
}

export const COST_VIEWS: readonly View[] = [
  costBy('agent', 'One row per tenant and agent: its own model calls.', column('agent_code', 'The agent.')),
  costBy('model', 'One row per tenant and model.', {
    ...column('provider', 'The provider. Null for calls that were cut off or never sent.'),
    ...column('model', 'The model.'),
  }),
  costBy('user', 'One row per tenant and user.', column('user_id', 'The user for whom the calls were made.')),
  costBy('day', 'One row per tenant and day.', {
    day: { comment: 'The day in UTC on which the calls ended.', value: ({ utcDay }) => utcDay('finished_at') },
  }),
];
