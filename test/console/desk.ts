import express from 'express';
import { agent, app, flow, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, onTestFinished } from 'vitest';
import { z } from 'zod';
import { apiAt, open, token } from '../harness/server.ts';
import { listen } from '../rest/raw-http.ts';

const usage = { inputTokens: 1000, outputTokens: 200 };

/** `clerk` calls the tool that its user's first word names, and otherwise repeats them. `gate.open()` lets `wait` end. */
function desk() {
  const seen = { payments: [], isBroken: true };
  const gate = { open: () => {} };
  const opened = new Promise((resolve) => (gate.open = resolve));
  onTestFinished(() => gate.open());
  const input = z.object({ note: z.string() });
  const pay = { input, approval: true, run: ({ note }) => ({ receipt: seen.payments.push(note) }) };
  const wait = (_input, { signal }) =>
    Promise.race([opened, new Promise((_, reject) => signal.addEventListener('abort', reject))]).then(() => 'waited');
  const tools = {
    pay: tool(pay),
    wire: tool({ ...pay, approverScope: 'boss' }),
    wait: tool({ input, readOnly: true, run: wait }),
  };
  const model = scriptedModel(({ userText, messages }) => {
    const [name, note = ''] = userText.split(/ (.*)/s);
    if (messages.at(-1).role === 'tool') return { text: `Got ${messages.at(-1).text}`, usage };
    return name in tools
      ? { toolCalls: [{ name: `desk.${name}`, input: { note } }], usage }
      : { text: `Heard ${userText}`, usage };
  });
  const clerk = agent({
    name: 'clerk',
    instructions: 'Keep the desk.',
    model,
    services: [service({ name: 'desk', tools })],
  });
  const answer = z.strictObject({ ship: z.boolean(), boxes: z.int(), note: z.string().optional() });
  const order = flow({
    name: 'order',
    steps: (start) =>
      start
        .agent('prepare', { to: clerk })
        .ask('review', { message: 'Ship it?', answer })
        .step('ship', (given) => given),
  });
  const fail = () => {
    if (seen.isBroken) throw new Error('The warehouse is shut.');
    return 'Exported.';
  };
  const nightly = flow({ name: 'nightly', steps: (start) => start.step('load', () => 1).step('export', fail) });
  const wide = flow({
    name: 'wide',
    steps: (start) => start.map('all', { items: 'input', steps: (each) => each.step('one', (n) => n) }),
  });
  const prices = { 'refold/scripted': { input: 2, output: 10 } };
  return { seen, gate, app: app({ agents: [clerk], flows: [order, nightly, wide], prices }) };
}

/** Mounts the desk under a prefix. `options` are those of `start`. */
export async function mountDesk(options = {}) {
  const { app, ...parts } = desk();
  const { runtime } = await open(app, options);
  const origin = await listen(express().use('/ops/ai', runtime.router));
  const url = `${origin}/ops/ai`;
  const admin = await token('root', { roles: ['admin'] });
  const api = (method, path, body = undefined) => apiAt(url)(method, path, { token: admin, body });
  return { ...parts, runtime, origin, url, admin, api };
}

/** Fails the test if the page asks for anything outside `url`, or breaks its content security policy. */
export function confine(page, url) {
  const breaches = [];
  page.on('request', (request) => request.url().startsWith(`${url}/`) || breaches.push(request.url()));
  page.on('console', (message) => /Content Security|Trusted/i.test(message.text()) && breaches.push(message.text()));
  onTestFinished(() => expect(breaches).toEqual([]));
  return page;
}

export async function signIn(page, { url, admin }, place, bearer = admin) {
  await confine(page, url).goto(`${url}/console#/${place}`);
  await button(page, 'Token').click();
  await page.getByLabel('Bearer token').fill(bearer);
  await page.keyboard.press('Enter');
  await button(page, 'Sign out').waitFor();
  return page;
}

export const button = (within, name) => within.getByRole('button', { name, exact: true });

/** For `.toContain` and the like, on the text of what the locator finds, as the page changes. */
export const textOf = (locator) =>
  expect.poll(async () => (await locator.allInnerTexts()).join('\n').replace(/\s+/g, ' '));
