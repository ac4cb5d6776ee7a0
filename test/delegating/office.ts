import Database from 'better-sqlite3';
import { agent, service, tool } from 'refold';
import { scriptedModel } from 'refold/testing';
import { z } from 'zod';

export const calls = (...toolCalls) => ({ toolCalls });
export const delegate = (task, to = undefined) => ({ name: 'delegate', input: { task, to } });
export const pay = (amount) => ({ name: 'bank.pay', input: { amount } });
export const approve = ({ id }, more = {}) => ({
  interruptId: id,
  status: 'resolved',
  payload: { approved: true, ...more },
});

/** Makes each turn's calls, and then answers with the results of the last. */
export const inTurns = (...turns) =>
  scriptedModel(({ messages, toolResults }) => {
    const turn = turns[messages.filter(({ role }) => role === 'assistant').length];
    return turn ? calls(...turn) : toolResults.map(({ text }) => text).join(' | ') || 'Done.';
  });

export const echo = (name, more = {}) =>
  agent({ name, model: scriptedModel(({ userText }) => `${name}: ${userText}`), ...more });

/** Answers only once it is cancelled, and says when that was. */
export function stuck(name) {
  const signals = [];
  const model = scriptedModel(({ signal }) => {
    signals.push(signal);
    return new Promise((resolve) => signal.addEventListener('abort', () => resolve('Too late.')));
  });
  return { agent: agent({ name, model }), signals };
}

/** Over 100 needs an approval. */
export function openBank(options = {}) {
  const paid = [];
  const bank = service({
    name: 'bank',
    tools: {
      pay: tool({
        input: z.object({ amount: z.number() }),
        approval: ({ amount }) => amount > 100,
        run: ({ amount }) => `paid ${paid[paid.push(amount) - 1]}`,
        ...options,
      }),
    },
  });
  return { bank, paid };
}

export function rowsOf({ EVENT_STORE_URL }, query, file = 'read.db') {
  const database = new Database(EVENT_STORE_URL.slice('sqlite:'.length).replace('events.db', file), { readonly: true });
  try {
    return database.prepare(query).all();
  } finally {
    database.close();
  }
}
