import { expect, test } from 'vitest';
import { expectMistake, project } from '../cli/refold.ts';
import { provider } from './provider.ts';

const APP = `
import { agent, app, service, tool } from 'refold';
import { z } from 'zod';
const pay = tool({ input: z.object({}), approverScope: 'boss', run: () => 'paid' });
const tools = { pay, quiet: { ...pay, approval: false } };
export default app({ agents: [agent({ name: 'a', model: ['one/m', 'two/m'], services: [service({ name: 's', tools })] })] });
`;

test('the log tells of a model that a fallback stands in for, a limit that limits nothing, and an approver who is never asked', async () => {
  const [one, two] = await Promise.all([provider('one', () => [401]), provider('two')]);
  const env = { ...one.env, ...two.env, MODEL_PROVIDER_DEFAULT: 'one', MODEL_TOKENS_PER_MINUTE_TOW: '9' };
  const { refold } = project({ 'app.ts': APP });
  const [{ stdout, stderr }, misspelt] = await Promise.all([
    refold(['chat', 'app.ts'], { env, input: 'Hi.\nAgain.\n' }),
    refold(['check', 'app.ts'], { env: { MODEL_REQUEST_PER_MINUTE_ONE: '9' } }),
  ]);
  expect(stdout.match(/from two/g)).toHaveLength(2);
  expect(stderr.match(/begun to fail|provider tow|Tool s\.\w+ has an approverScope/g)).toEqual([
    'Tool s.pay has an approverScope',
    'provider tow',
    'begun to fail',
  ]);
  expectMistake(misspelt, 'MODEL_REQUEST_PER_MINUTE_ONE is no setting');
});
