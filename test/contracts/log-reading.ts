import { setTimeout as sleep } from 'node:timers/promises';
import { StoreUnavailable } from '../../commands/ports.ts';

export async function allPages(store, limit = 1000) {
  const pages = [];
  for (;;) {
    const page = await store.readAll(pages.at(-1)?.at(-1).position ?? null, limit);
    if (page.length === 0) return pages;
    pages.push(page);
  }
}

export const wholeLog = async (store) => (await allPages(store)).flat();

/** Subscribes until at least `count` events have come. */
export async function receive(store, after, count) {
  const received = [];
  for await (const page of store.subscribe(after, new AbortController().signal)) {
    received.push(...page);
    if (received.length >= count) break;
  }
  return received;
}

/** Tries again for as long as the store is out, as the worker does. */
export async function insist(request) {
  for (;;) {
    try {
      return await request();
    } catch (error) {
      if (!(error instanceof StoreUnavailable)) throw error;
      await sleep(20);
    }
  }
}

/** Follows the log into `received` through any outage, until it holds an event of `lastStream`. */
export const followUntil = (currentStore, received, lastStream) =>
  insist(async () => {
    for await (const page of currentStore().subscribe(
      received.at(-1)?.position ?? null,
      new AbortController().signal,
    )) {
      received.push(...page);
      if (page.some(({ stream }) => stream === lastStream)) return;
    }
    throw new StoreUnavailable('The store was closed.');
  });
