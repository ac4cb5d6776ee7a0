import { type Loaded, useData } from '../api/hooks.ts';
import type { Interrupt } from '../api/shapes.ts';
import { Heading } from '../parts/controls.tsx';
import { ago } from '../parts/format.ts';
import { Empty, Shown } from '../parts/states.tsx';
import { linkToRun } from '../place.ts';
import { answerOverRest, Question } from './question.tsx';

const POLL_MS = 3000;

export const useInbox = (): Loaded<Interrupt[]> => useData<Interrupt[]>('api/approvals', { pollMs: () => POLL_MS });

export const InboxPage = ({ inbox }: { inbox: Loaded<Interrupt[]> }) => (
  <>
    <Heading title="Inbox" />
    <Shown of={inbox}>
      {(open) =>
        open.length === 0 ? (
          <Empty icon="check" title="Nothing waits for you">
            <p>Approvals and questions appear here until someone answers them.</p>
          </Empty>
        ) : (
          <div class="inbox">
            {open.map((each) => (
              <Question key={each.interrupt_id} asked={each} onAnswer={(answer) => answerOverRest(each, answer)}>
                <a href={linkToRun(each.run_id)}>{each.agent_code}</a> for {each.user_id}, {ago(each.created_at)}
              </Question>
            ))}
            {inbox.next_cursor && <p class="quiet">These are the oldest. More follow as you answer them.</p>}
          </div>
        )
      }
    </Shown>
  </>
);
