import { app, flow, remote } from 'refold';
import { z } from 'zod';
import { offlineModel } from './offline-model.ts';
import { reviewer, Verdict } from './reviewer.ts';

const style = reviewer('style', 'style');
const tests = reviewer('tests', 'missing tests');
const security = remote({
  name: 'security',
  url: `${process.env.SECURITY_URL || 'http://127.0.0.1:8081'}/a2a/agents/security`,
});

const review = flow({
  name: 'review',
  description: 'Has three agents review a change, and decides once two have answered.',
  input: z.string().min(1).max(10_000),
  steps: (start) =>
    start
      // Each is asked once, even across a crash. The one that is still at work when two have answered is cancelled.
      .group('reviews', { members: { style, tests, security }, requiredSuccesses: 2 })
      .step('decision', {
        readOnly: true,
        run: ({ members }) => {
          const verdicts = members
            .filter(({ status }) => status === 'succeeded')
            // What an outside agent answers has no type until it is checked.
            .map(({ key, result }) => ({ reviewer: key, ...Verdict.parse(result) }));
          return { approved: verdicts.every(({ approved }) => approved), verdicts };
        },
      }),
});

export default app({ flows: [review], agents: [style, tests, security], offlineModel });
