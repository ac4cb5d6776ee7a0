import { expect, test } from 'vitest';
import { project } from '../cli/refold.ts';

const APP = `
import { scriptedModel } from 'refold/testing';
import { z } from 'zod';

const pay = { input: z.object({ amount: z.number() }), approval: true, run: ({ amount }) => 'paid ' + amount };
const call = { toolCalls: [{ name: 'bank.pay', input: { amount: 500 } }] };
const model = scriptedModel(({ toolResults: [result] }) => (result ? result.text : call));
const steps = (start) => start.agent('ask', { to: 'teller', input: '{{ message }}' }).agent('log', { to: 'tellers', when: 'false' });
export default { agents: [{ name: 'teller', model, services: [{ name: 'bank', tools: { pay } }] }], flows: [{ name: 'lead', steps }] };
`;

test("chat asks a child's approval at the parent, and start-up warns of a target that nobody has", async () => {
  const input = 'Pay.\nedit {"amount":"half"}\nedit {"amount":250}\n';
  const { code, stdout, stderr } = await project({ 'app.ts': APP }).refold(['chat', 'app.ts', 'lead'], { input });
  expect(stdout).toMatch(
    /→ teller "Pay\.".*approval of bank\.pay.*The agent teller asks.*Not accepted.*← teller "paid 250"/s,
  );
  expect([code, stderr]).toEqual([0, expect.stringMatching(/lead delegates to .*tellers.*Did you mean/)]);
});
