import { app, flow } from 'refold';
import { z } from 'zod';
import { offlineModel } from './offline-model.ts';
import { search } from './sources.ts';

const research = flow({
  name: 'research',
  description: 'Searches three sources at once, drafts an answer, and has a person review it.',
  input: z.string().min(1).max(500),
  steps: (start) =>
    start
      // All three follow the start, so they run at once. After a crash, only those that had not finished run again.
      .step('papers', {
        after: 'start',
        readOnly: true,
        run: (question, { signal }) => search('papers', question, signal),
      })
      .step('news', { after: 'start', readOnly: true, run: (question, { signal }) => search('news', question, signal) })
      .step('forums', {
        after: 'start',
        readOnly: true,
        run: (question, { signal }) => search('forums', question, signal),
      })
      .step('findings', {
        after: ['papers', 'news', 'forums'],
        readOnly: true,
        run: ({ papers, news, forums }) => [...papers, ...news, ...forums],
      })
      .llm('draft', {
        instructions:
          'Answer in one paragraph, from the findings alone, and name your sources. If there are none, say so.',
        prompt: `Question: {{ input }}
Findings:{% for finding in steps.findings %}
- {{ finding.text }} ({{ finding.source }}){% endfor %}`,
      })
      // The run waits here, for days if need be, and holds no worker.
      .ask('review', {
        message: 'Is this draft fit to send?\n{{ steps.draft.message }}',
        answer: z.strictObject({ approved: z.boolean(), note: z.string().optional() }),
      })
      .step('report', {
        readOnly: true,
        run: (review, { steps }) => ({
          answer: review?.approved ? steps.draft.message : null,
          note: review?.note ?? null,
          findings: steps.findings.length,
        }),
      }),
});

export default app({ flows: [research], offlineModel });
