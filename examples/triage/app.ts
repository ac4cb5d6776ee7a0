import { app, flow } from 'refold';
import { z } from 'zod';
import { helpdesk } from './helpdesk.ts';
import { offlineModel } from './offline-model.ts';

const triage = flow({
  name: 'triage',
  description: 'Sends each new ticket to a team, and pages that team if it is urgent.',
  // A run holds these scopes and no others, whoever published the event.
  on: { topic: 'tickets.created', scopes: ['tickets:write'] },
  input: z.object({ id: z.string().max(32), text: z.string().min(1).max(10_000) }),
  services: [helpdesk],
  graph: new URL('./triage.yaml', import.meta.url),
});

export default app({ flows: [triage], offlineModel });
