import { expect, test } from 'vitest';
import { project } from '../cli/refold.ts';

const APP = `
import { agent, app } from 'refold';
import { scriptedModel } from 'refold/testing';

const ask = { toolCalls: [{ name: 'request_input', input: { prompt: 'Which account?' } }] };
const model = scriptedModel(({ toolResults: [result] }) => (result ? 'Got ' + result.text : ask));
export default app({ agents: [agent({ name: 'clerk', model, requestInput: true })] });
`;

test("chat asks an agent's question, and takes a line of text or a skip", async () => {
  const input = 'Pay.\n\nNo. 7, Savings\nPay again.\n/skip\n';
  const { code, stdout } = await project({ 'app.ts': APP }).refold(['chat', 'app.ts'], { input });
  expect(stdout).toMatch(/Which account\?.*Got No\. 7, Savings\n.*Got .*The person did not answer/s);
  expect(code).toBe(0);
});
