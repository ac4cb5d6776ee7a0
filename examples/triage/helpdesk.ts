import { appendFileSync, mkdirSync } from 'node:fs';
import { dirname } from 'node:path';
import { service, tool } from 'refold';
import { z } from 'zod';

// Stands in for your help desk: a file outside refold, with a line for each thing that was done.

function record(action: string, details: object): string {
  const file = process.env.HELPDESK_FILE || '.refold/example-helpdesk.jsonl';
  mkdirSync(dirname(file), { recursive: true });
  appendFileSync(file, `${JSON.stringify({ action, ...details })}\n`, { flush: true });
  return 'done';
}

const input = z.object({ ticket: z.string(), team: z.string() });

export const helpdesk = service({
  name: 'helpdesk',
  tools: {
    assign: tool({
      description: "Put a ticket in a team's queue.",
      input,
      scopes: ['tickets:write'],
      // To assign a ticket to the same team again changes nothing.
      idempotent: true,
      run: (details) => record('assign', details),
    }),
    // Not idempotent: if a crash leaves it in doubt, an admin is asked, and nobody is woken twice.
    page: tool({
      description: 'Wake whoever is on call for a team.',
      input,
      scopes: ['tickets:write'],
      run: (details) => record('page', details),
    }),
  },
});
