import { app, SetupError } from 'refold';
import { expect, test } from 'vitest';
import { z } from 'zod';
import { open } from '../harness/server.ts';
import { idle } from './flows.ts';

const failureOf = (on, more) =>
  Promise.resolve()
    .then(() => open(app({ flows: [idle('report', on, more)] })))
    .catch((error) => error);

test.each([
  [{ cron: '61 * * * *' }, /on\.cron: .*minute: 61\. Write .* such as '0 9 \* \* mon-fri'/],
  [{ cron: 'daily' }, /on\.cron: .* such as '0 9/],
  [{ cron: '2030-01-01T00:00:00' }, /on\.cron: is no cron pattern/],
  [{ cron: '0 0 31 2 *' }, /on\.cron: names no day that exists/],
  [{ cron: '0 9 * * *', timezone: 'Paris' }, /on\.timezone: .* such as 'Europe\/Paris'/],
  [{ every: '1d', timezone: 'UTC' }, /on\.timezone: goes only with cron/],
  [{ every: 15 }, /on\.every: .* such as '15m'/],
  [{ every: '15 minutes' }, /on\.every: .* such as '15m'/],
  [{ every: '0s' }, /on\.every: must be from '100ms' to '365d'/],
  [{ topic: 'tickets/*' }, /on\.topic: .* such as "tickets.created"/],
  [{ topic: 'tickets', every: '1h' }, /on: must be one of/],
  [{}, /on: must be one of/],
  ['tickets', /on: must be one of/],
  [{ topic: 'tickets', scope: ['a'] }, /on: .*"scope"/],
  [{ topic: 'tickets', scopes: ['a b'] }, /on\.scopes\.0: must be one scope/],
  [{ every: '1h' }, /input: must accept \{ scheduled_at \}.*city/, { input: z.object({ city: z.string() }) }],
])('on: %j is refused with what to write', async (on, message, more = {}) => {
  const error = await failureOf(on, more);
  expect(error).toBeInstanceOf(SetupError);
  expect(error.message).toMatch(/^Flow report: /);
  expect(error.message).toMatch(message);
});
