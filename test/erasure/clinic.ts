import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { agent, app, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { expect, onTestFinished } from 'vitest';
import { z } from 'zod';
import { isAtRest } from '../../aggregates/run/state.ts';
import { awaitRun } from '../../commands/find.ts';
import { startRun } from '../../commands/start-run.ts';
import { startEngine } from '../../src/engine.ts';
import { readSettings } from '../../src/settings.ts';
import { ISOLATED, SECRET, scratchFolder } from '../harness/server.ts';

/** Begins every piece of text that must not survive. */
export const WORD = 'zqsecret';
export const POLL = { timeout: 20_000, interval: 20 };

export function gate() {
  let resolve = (_value = undefined) => {};
  const promise = new Promise((given) => {
    resolve = given;
  });
  return { promise, resolve };
}

const person = (id, more = {}) => ({ id, tenant: 'acme', roles: [], scopes: [], attributes: {}, ...more });
export const ADA = person('ada');
export const PATIENT = person('ada', { attributes: { note: `${WORD}attribute` } });

const call = (name, note = `${WORD}input`) => ({ name: `clinic.${name}`, input: { note } });

/** A message that names a tool makes the model call it; "everything" calls all but `operate`. */
export function clinic() {
  const operation = { begun: gate(), finish: gate(), signal: undefined };
  const prescribed = [];
  const input = z.object({ note: z.string() });
  const tools = {
    scan: tool({
      input,
      run: (_input, { setState }) => {
        setState({ finding: `${WORD}toolstate` });
        return `${WORD}result ${'x'.repeat(1000)}`.repeat(5000);
      },
    }),
    fail: tool({ input, run: () => Promise.reject(new Error(`${WORD}error`)) }),
    prescribe: tool({ input, approval: true, run: ({ note }) => prescribed.push(note) }),
    operate: tool({
      input,
      run: (_input, { signal }) => {
        operation.signal = signal;
        operation.begun.resolve();
        return operation.finish.promise;
      },
    }),
  };
  const model = scriptedModel(({ userText, messages }) => {
    if (userText.includes('crash')) throw new Error(`${WORD}modelerror`);
    const usage = { inputTokens: 7, outputTokens: 3 };
    const named = Object.keys(tools).filter((name) => userText.includes(name));
    const names = userText.includes('everything') ? ['scan', 'fail', 'prescribe'] : named;
    if (names.length > 0 && messages.at(-1).role === 'user') {
      return { reasoning: `${WORD}reasoning`, toolCalls: names.map((name) => call(name)), usage };
    }
    return { text: userText.includes(WORD) ? `${WORD}answer` : 'Noted.', usage };
  });
  const doctor = agent({
    name: 'doctor',
    instructions: ({ attributes }) => (attributes.note ? `${WORD}instructions` : 'Help.'),
    approve: ({ tool: name }) => (name === 'clinic.prescribe' ? { ask: `${WORD}question` } : 'allow'),
    services: [service({ name: 'clinic', tools })],
    model,
  });
  return { app: app({ agents: [doctor] }), model, operation, prescribed };
}

export const filesIn = (folder = scratchFolder()) => ({
  folder,
  env: { EVENT_STORE_URL: `sqlite:${join(folder, 'events.db')}`, READ_MODEL_URL: `sqlite:${join(folder, 'read.db')}` },
});

export async function engineOn(env, world = clinic(), options = {}) {
  const settings = { ...ISOLATED, JWT_SECRET: SECRET, LOG_LEVEL: 'silent', WORKER_LEASE_SECONDS: '1', ...env };
  const engine = await startEngine(world.app, readSettings(settings), options);
  onTestFinished(() => engine.stop(0));
  const begin = (request) => startRun(engine.context, { principal: ADA, agentCode: 'doctor', ...request });
  const ask = async (request) => {
    const started = await begin(request);
    expect(started.refusal).toBeUndefined();
    return awaitRun(engine.context, started.value.run.id, isAtRest);
  };
  return { ...engine, ...world, begin, ask };
}

/** The kinds of planted text that something holds. */
export const wordsIn = (held) =>
  [
    ...new Set((typeof held === 'string' ? held : JSON.stringify(held)).match(new RegExp(`(?<=${WORD})[a-z]+`, 'g'))),
  ].sort();

export const filesWithWord = (folder) =>
  readdirSync(folder).filter((name) => !name.endsWith('-shm') && readFileSync(join(folder, name)).includes(WORD));

export async function wholeLog({ log }) {
  const events = [];
  for (
    let page = await log.readAll(null, 1000);
    page.length > 0;
    page = await log.readAll(page.at(-1).position, 1000)
  ) {
    events.push(...page);
  }
  return events;
}

export const typesIn = async ({ log }, stream) => (await log.read(stream, 0)).map(({ event }) => event.type);

export async function expectOnlyMarkers(engine, threadId, runIds) {
  await expect.poll(() => typesIn(engine, `thread-${threadId}`), POLL).toEqual(['ThreadErased', 'ThreadPurged']);
  for (const id of runIds)
    await expect.poll(() => typesIn(engine, `run-${id}`), POLL).toEqual(['RunErased', 'RunPurged']);
}

/** Holds back the first append that the test names, until it is let through. */
export function holdAppend({ context: { store } }, stream, type) {
  const { append } = store;
  const [reached, released] = [gate(), gate()];
  store.append = async (to, version, events) => {
    if (to === stream && events.some(({ event }) => event.type === type)) {
      reached.resolve();
      await released.promise;
    }
    return append(to, version, events);
  };
  onTestFinished(released.resolve);
  return { reached: reached.promise, release: released.resolve };
}
