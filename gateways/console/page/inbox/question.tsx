import type { ComponentChildren } from 'preact';
import { useState } from 'preact/hooks';
import { post, runPath } from '../api/client.ts';
import { useAction } from '../api/hooks.ts';
import type { Interrupt } from '../api/shapes.ts';
import { withFields } from '../parts/controls.tsx';
import { asJson, parsedJson } from '../parts/format.ts';
import { Problem } from '../parts/states.tsx';
import { Value } from '../parts/value.tsx';
import { AnswerFields, answerIn } from './answer-fields.tsx';

export type Asked = Pick<
  Interrupt,
  'interrupt_id' | 'reason' | 'tool' | 'message' | 'input' | 'proposed_input' | 'response_schema'
>;

export type Answer = { interruptId: string; status: 'resolved'; payload: unknown };

type Fields = Record<string, string | undefined>;

type Kind = {
  title: string;
  Body(props: { asked: Asked }): ComponentChildren;
  payloadOf(fields: Fields, asked: Asked): unknown;
};

/** The second click of a double click could land on the next question, which has moved up by then. */
const ignoreRepeat = (event: MouseEvent): void => void (event.detail > 1 && event.preventDefault());

const Choice = ({ value, primary, children }: { value: string; primary?: boolean; children: string }) => (
  <button type="submit" name="choice" value={value} class={primary ? 'primary' : undefined} onClick={ignoreRepeat}>
    {children}
  </button>
);

const APPROVAL: Kind = {
  title: 'Approval',
  Body({ asked }) {
    const [isEditing, setEditing] = useState(false);
    return (
      <>
        {isEditing ? (
          <textarea
            name="input"
            class="code"
            aria-label="Arguments"
            defaultValue={asJson(asked.proposed_input ?? asked.input)}
          />
        ) : (
          <Value of={asked.input} isCode />
        )}
        <div class="actions">
          <Choice value="approve" primary>
            Approve
          </Choice>
          <Choice value="deny">Deny</Choice>
          <button type="button" aria-pressed={isEditing} onClick={() => setEditing(!isEditing)}>
            Edit
          </button>
          {/* Enter would press Approve, whatever the reason says. */}
          <input
            name="reason"
            aria-label="Reason"
            placeholder="Reason (optional)"
            autocomplete="off"
            onKeyDown={(event) => event.key === 'Enter' && event.preventDefault()}
          />
        </div>
      </>
    );
  },
  payloadOf: ({ choice, reason, input }) => ({
    approved: choice === 'approve',
    reason: reason || undefined,
    input: choice === 'approve' && input !== undefined ? parsedJson(input, 'The arguments') : undefined,
  }),
};

const UNKNOWN_OUTCOME: Kind = {
  title: 'Outcome unknown',
  Body: ({ asked }) => (
    <>
      <Value of={asked.input} isCode />
      <div class="actions">
        <Choice value="done">It took effect</Choice>
        <Choice value="failed">It did not</Choice>
        <Choice value="retry">Run it again</Choice>
      </div>
    </>
  ),
  payloadOf: ({ choice }) => ({ action: choice }),
};

const QUESTION: Kind = {
  title: 'Question',
  Body: ({ asked }) => (
    <>
      <div class="fields">
        <AnswerFields schema={asked.response_schema ?? {}} />
      </div>
      <div class="actions">
        <Choice value="answer" primary>
          Answer
        </Choice>
      </div>
    </>
  ),
  payloadOf: (fields, { response_schema }) => answerIn(fields, response_schema ?? {}),
};

const kindOf = ({ reason, tool }: Asked): Kind =>
  tool && reason === 'tool_call' ? APPROVAL : tool && reason === 'tool_outcome_unknown' ? UNKNOWN_OUTCOME : QUESTION;

export const answerOverRest = ({ run_id }: Interrupt, answer: Answer): Promise<unknown> =>
  post(runPath(run_id, '/resume'), { resume: [answer] });

type Props = { asked: Asked; onAnswer(answer: Answer): Promise<unknown>; children?: ComponentChildren };

/** What a run asks of a person, with the means to answer. `children` say where it comes from. */
export function Question({ asked, onAnswer, children }: Props) {
  const { perform, error } = useAction();
  const { title, Body, payloadOf } = kindOf(asked);
  const answer = withFields((fields) =>
    perform(() => onAnswer({ interruptId: asked.interrupt_id, status: 'resolved', payload: payloadOf(fields, asked) })),
  );
  return (
    <form class="card form question" aria-label={`${title} ${asked.tool ?? ''}`.trim()} onSubmit={answer}>
      <header>
        <span class="status tone-waits">{title}</span>
        <strong class="code">{asked.tool}</strong>
        <span class="apart quiet">{children}</span>
      </header>
      {asked.message && <p class="text">{asked.message}</p>}
      <Body asked={asked} />
      <Problem message={error?.message} />
    </form>
  );
}
